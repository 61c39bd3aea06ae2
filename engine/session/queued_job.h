/* Jobs between images in another program's GPU memory, planned once and then only queued. */
#ifndef GF_ENGINE_SESSION_QUEUED_JOB_H
#define GF_ENGINE_SESSION_QUEUED_JOB_H

#include "core/lru.h"
#include "engine/exec/queued.h"
#include "engine/session/job.h"

/* A cache of one chain's plans, by their shapes. Giving one up may wait for the GPU. */
void gf_queued_plans_init(gf_lru *plans);

typedef enum gf_queueing { GF_QUEUED, GF_NOT_QUEUEABLE, GF_QUEUEING_FAILED } gf_queueing;

/*
 * Queues `job`'s chain for the images of `run`, whose calls and tier it supplies. A job that is not
 * queueable has touched nothing; gf_run_job() then does it, or says what is wrong with it.
 */
gf_queueing gf_queue_job(gf_context *context, const gf_job *job, gf_lru *plans, gf_queued_run run,
                         gf_error *err);

#endif
