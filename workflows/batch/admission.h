/* One of a batch's devices, with as many jobs as its memory has room for. */
#ifndef GF_WORKFLOWS_BATCH_ADMISSION_H
#define GF_WORKFLOWS_BATCH_ADMISSION_H

#include <pthread.h>

#include "engine/session/job.h"

typedef struct gf_admission {
    gf_choice choice;
    gf_device *device;
    gf_device *budget; /* beneath that, if it is a GPU */
    size_t limit;      /* the budget's, while jobs share it */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t left;
    int inside, room;
    int streak; /* jobs that have found enough memory since `room` changed */
} gf_admission;

/* Close the queue even after an error. */
bool gf_admission_open(gf_admission *queue, gf_context *context, gf_choice choice, gf_error *err);
void gf_admission_close(gf_admission *queue);

/* Any thread may call this. It may wait for other jobs to end. */
bool gf_admission_run(gf_admission *queue, gf_context *context, gf_job *job, gf_report *report,
                      gf_error *err);

#endif
