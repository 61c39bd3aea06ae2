/* What a batch would gain from a GPU, judged by a few files' headers. */
#ifndef GF_ENGINE_SESSION_ESTIMATE_H
#define GF_ENGINE_SESSION_ESTIMATE_H

#include "engine/session/job.h"

typedef struct gf_batch_estimate {
    bool gpu_pays;
    int queues; /* that the driver should make; 0 for its default */
} gf_batch_estimate;

/* Seconds for all the files so far, without any device's start. All zero is none. */
typedef struct gf_workload {
    double on_cpu, on_gpu;
    double decoding; /* the part of `on_gpu` that is for files which the GPU decodes */
} gf_workload;

/* Adds `count` files like the job's. False if that cannot be read, or its chain not planned. */
bool gf_workload_add(gf_workload *workload, const gf_context *context, const gf_job *job,
                     double count);

gf_batch_estimate gf_estimate_batch(const gf_workload *workload);

#endif
