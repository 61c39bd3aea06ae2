/* What a batch would gain from a GPU and from its JPEG engines, judged by a few files' headers. */
#ifndef GF_ENGINE_BATCH_OUTLOOK_H
#define GF_ENGINE_BATCH_OUTLOOK_H

#include "engine/job.h"

typedef struct gf_outlook {
    bool gpu_pays, engines_pay;
    int queues; /* that the driver should make; 0 for its default */
} gf_outlook;

/* Seconds for all the files so far, without any device's start. All zero is none. */
typedef struct gf_workload {
    double on_cpu, on_gpu, with_engines;
    double decoding; /* the part of `on_gpu` that is for files which the GPU decodes */
} gf_workload;

/* Adds `count` files like the job's. False if that cannot be read, or its chain not planned. */
bool gf_workload_add(gf_workload *workload, const gf_context *context, const gf_job *job,
                     double count);

gf_outlook gf_outlook_of(const gf_workload *workload);

#endif
