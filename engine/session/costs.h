/* What estimates are made of. docs/performance.md says where the figures come from. */
#ifndef GF_ENGINE_SESSION_COSTS_H
#define GF_ENGINE_SESSION_COSTS_H

#include "filters/plan.h"

#define GF_GPU_START_SECONDS 0.24
#define GF_GPU_STOP_SECONDS 0.10 /* pinned buffers, and leaving the driver */
#define GF_GPU_CORES 300         /* CPU cores that a modest GPU is worth */

/* For each file of a batch: in the driver, where threads take turns, and waiting for the GPU. */
#define GF_DRIVER_SECONDS 50e-6
#define GF_TRIPS_SECONDS 1e-3
#define GF_DECODING_TRIPS_SECONDS 5e-3

/* Of one thread for each sample, PNG and JPEG alike. */
#define GF_DECODE_SECONDS 2.5e-9
#define GF_ENCODE_SECONDS 2e-9

/* For each byte: copied through a pinned buffer, or made or used in one. */
#define GF_COPY_SECONDS 0.3e-9
#define GF_PINNED_SECONDS 0.05e-9

/* For each byte that goes through a pipe. */
#define GF_PIPE_SECONDS 0.3e-9

GF_INLINE double gf_samples_in(gf_shape shape)
{
    return (double)gf_row_samples(shape) * shape.height;
}

GF_INLINE double gf_bytes_in(gf_shape shape)
{
    return (double)gf_row_bytes(shape) * shape.height;
}

/* On one thread. */
GF_INLINE double gf_filter_seconds(const gf_plan *plan)
{
    double seconds = 0;
    for (int i = 0; i < plan->count; i++)
        seconds += 1e-9 * plan->steps[i].cost * gf_samples_in(plan->steps[i].out);
    return seconds;
}

#endif
