/* Runs a chain on every device present, and compares each result with the reference's. */
#ifndef GF_ENGINE_VERIFY_H
#define GF_ENGINE_VERIFY_H

#include "engine/input.h"

typedef struct gf_verdict {
    const gf_device *device;
    double seconds; /* from memory to memory */
    gf_times times;
    int64_t differing; /* samples */
    int x, y;          /* of the first of them */
} gf_verdict;

typedef void gf_verdict_fn(void *arg, const gf_verdict *verdict);

/* Calls `report` for each device, the reference first. `input` is NULL if the chain generates. */
bool gf_verify(gf_context *context, gf_chain *chain, const char *input,
               const gf_input_options *options, gf_verdict_fn *report, void *arg, gf_error *err);

#endif
