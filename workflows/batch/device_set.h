/* The devices that a batch's files share. Each is opened once. */
#ifndef GF_WORKFLOWS_BATCH_DEVICE_SET_H
#define GF_WORKFLOWS_BATCH_DEVICE_SET_H

#include "engine/session/estimate.h"
#include "workflows/batch/admission.h"

typedef struct gf_device_set {
    gf_admission queues[GF_MAX_GPUS];
    int count;
    gf_admission *spare; /* the CPU, after the others, if auto chose a GPU */
    const char *reason;

    pthread_mutex_t lock; /* guards the rest */
    int busy[GF_MAX_GPUS], turn;
    int fallbacks; /* files that the spare did after the GPU failed at them */
    gf_error warning;
} gf_device_set;

/* Opens the job's choice, or what auto makes of the estimate. Close the devices even after an
 * error. */
bool gf_device_set_open(gf_device_set *devices, gf_context *context, gf_choice choice,
                        gf_batch_estimate estimate, gf_error *err);
void gf_device_set_close(gf_device_set *devices);

/* Runs a job on the device that has the fewest under way. Any thread may call this. */
bool gf_device_set_run(gf_device_set *devices, gf_context *context, gf_job *job, gf_report *report,
                       gf_error *err);

void gf_device_set_describe(const gf_device_set *devices, char *text, size_t size);

#endif
