/* Which device a job runs on. */
#ifndef GF_ENGINE_SESSION_CHOICE_H
#define GF_ENGINE_SESSION_CHOICE_H

#include "engine/session/context.h"
#include "filters/plan.h"
#include "io/reader.h"

typedef enum gf_device_kind { GF_AUTO, GF_CUDA, GF_CPU, GF_REF } gf_device_kind;

enum { GF_MAX_GPUS = 32 };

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

/* Predicted seconds until the last band is filtered. Encoding costs the same after both. */
typedef struct gf_estimate {
    double cpu, gpu;
} gf_estimate;

/* `input` is NULL if nothing is read. */
gf_estimate gf_estimate_plan(const gf_plan *plan, const gf_file_info *input, int threads);

#endif
