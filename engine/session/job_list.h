/*
 * Runs a list of jobs on all of a session's threads. On the CPU a thread takes one job from start
 * to end, which wastes the least. On a GPU it opens jobs until they fill a group
 * (engine/exec/group.h), runs that, and then commits their outputs. So some threads read and write
 * while others wait.
 */
#ifndef GF_ENGINE_SESSION_JOB_LIST_H
#define GF_ENGINE_SESSION_JOB_LIST_H

#include "engine/session/job.h"

/* Any thread may call its functions. Neighbours in the list should be of like size. */
typedef struct gf_job_list {
    int count;
    size_t item_size; /* of the memory that the caller gets for each job that is under way */

    /*
     * Gives a job for the session, or NULL after an error. If it sets `shared`, idle threads help
     * with that job, and it joins no group.
     */
    const gf_job *(*begin)(void *arg, int index, void *item, bool *shared, gf_error *err);

    /* Once for each that was begun. `failure` is NULL after a success. */
    void (*end)(void *arg, void *item, const gf_report *report, gf_error *failure);
    void *arg;

    /*
     * Other lists run beside it, so no thread need finish with the rest. On a GPU, each then claims
     * an equal part at once, and no group is too small to repay its launches.
     */
    bool overlaps;
} gf_job_list;

/* The session is for many images, and has started. An interruption is no error. */
bool gf_run_jobs(gf_session *session, gf_context *context, const gf_job_list *list, gf_error *err);

/* How many of a list's `left` items, with so many outputs each, may be in a thread's next group. */
int gf_group_limit(const gf_session *session, int left, int outputs);

#endif
