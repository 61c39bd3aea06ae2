/* The order in which a batch's files are done, and what they promise a GPU. */
#ifndef GF_WORKFLOWS_BATCH_TASKS_H
#define GF_WORKFLOWS_BATCH_TASKS_H

#include "engine/session/estimate.h"
#include "workflows/batch/state.h"

typedef struct gf_task {
    gf_entry *entry;
    double weight;
    bool shared; /* among threads */
} gf_task;

typedef struct gf_tasks {
    const gf_batch_state *s;
    gf_task *tasks; /* the caller frees them */
    int count;
    double weight; /* of them all */
} gf_tasks;

/* Large files go first, and those that could keep the rest waiting let idle threads help. */
bool gf_tasks_make(gf_tasks *tasks, const gf_batch_state *s, gf_error *err);

gf_batch_estimate gf_tasks_estimate(const gf_tasks *tasks);

#endif
