/* Runs a chain on every device present, and compares each result with the reference's. */
#ifndef GF_WORKFLOWS_VERIFY_VERIFY_H
#define GF_WORKFLOWS_VERIFY_VERIFY_H

#include "engine/chain/input.h"
#include "engine/exec/context.h"

typedef struct gf_device_result {
    const gf_device *device;
    double seconds; /* from memory to memory */
    gf_times times;
    int64_t differing; /* samples */
    int x, y;          /* of the first of them */
} gf_device_result;

typedef void gf_device_result_fn(void *arg, const gf_device_result *outcome);

/* Calls `report` for each device, the reference first. `input` is NULL if the chain generates. */
bool gf_verify(gf_context *context, gf_chain *chain, const char *input,
               const gf_input_options *options, gf_device_result_fn *report, void *arg,
               gf_error *err);

#endif
