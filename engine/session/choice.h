/* The device that the user asks for. */
#ifndef GF_ENGINE_SESSION_CHOICE_H
#define GF_ENGINE_SESSION_CHOICE_H

#include "device/set.h"
#include "engine/exec/context.h"

typedef enum gf_device_kind { GF_AUTO, GF_CUDA, GF_CPU, GF_REF } gf_device_kind;

typedef struct gf_choice {
    gf_device_kind kind;
    int gpu; /* the first that was listed: a single image uses one */
    int other_count, others[GF_MAX_GPUS - 1];
    size_t memory; /* the most that the process may use of each GPU; 0 if that was not said */
} gf_choice;

/* Parses "auto", "cpu", "ref" or "cuda[:N[,N...]]". */
bool gf_parse_choice(const char *text, gf_choice *choice, gf_error *err);

/* Parses a number of bytes, such as "512M" or "1.5G". */
bool gf_parse_memory(const char *text, size_t *bytes, gf_error *err);

/* Opens any choice but auto. */
gf_device *gf_open_choice(gf_context *context, gf_choice choice, gf_error *err);

#endif
