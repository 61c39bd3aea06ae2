/* Takes a job through its life: opens the input, plans, opens the output, runs and commits. */
#ifndef GF_ENGINE_SESSION_RUN_JOB_H
#define GF_ENGINE_SESSION_RUN_JOB_H

#include "engine/session/job.h"

bool gf_run_job(gf_context *context, const gf_job *job, gf_report *report, gf_error *err);

#endif
