#ifndef GF_ENGINE_SESSION_RUN_JOB_H
#define GF_ENGINE_SESSION_RUN_JOB_H

#include "engine/session/prepare.h"

/* The output appears whole or not at all. */
bool gf_run_job(gf_context *context, const gf_job *job, gf_report *report, gf_error *err);

/* The same in parts, for a job that has a session. It must stay where it is until it has ended. */
typedef struct gf_job_run {
    gf_prepared prepared; /* which also has the job, its session and its reader */
    gf_report *report;
    gf_writer *writer;
    gf_plan rest; /* the steps that have not run yet; borrowed */
    gf_task task;
    bool allocates; /* the image that is its result */
} gf_job_run;

typedef enum gf_task_state { GF_TASK_NOT_RUN, GF_TASK_DONE, GF_TASK_ABANDONED } gf_task_state;

/* Opens the files and plans. After an error the job has ended. */
bool gf_job_begin(gf_job_run *run, gf_context *context, const gf_job *job, gf_report *report,
                  gf_error *err);

/* The task that is all the job's work, if the caller may run it and abandon it; or else NULL. */
gf_task *gf_job_task(gf_job_run *run);

/* Does what is left to do, commits the output and closes the files. */
bool gf_job_end(gf_job_run *run, gf_task_state state, gf_error *err);

#endif
