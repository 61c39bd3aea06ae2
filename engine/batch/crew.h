/* The devices that a batch's files share. Each is opened once. */
#ifndef GF_ENGINE_BATCH_CREW_H
#define GF_ENGINE_BATCH_CREW_H

#include <pthread.h>

#include "engine/job.h"

typedef struct gf_crew {
    gf_device *devices[GF_MAX_GPUS];
    int count;
    gf_device *spare; /* the CPU, if auto chose a GPU */
    const char *reason;

    pthread_mutex_t lock; /* guards the rest */
    int busy[GF_MAX_GPUS], turn;
    int rescues; /* files that the spare did after the GPU failed at them */
    gf_error warning;
} gf_crew;

/* Opens the job's choice; auto takes a GPU if `gpu_pays`. Close the crew even after an error. */
bool gf_crew_open(gf_crew *crew, gf_context *context, gf_choice choice, bool gpu_pays,
                  gf_error *err);
void gf_crew_close(gf_crew *crew);

/* Runs a job on the device that has the fewest under way. Any thread may call this. */
bool gf_crew_run(gf_crew *crew, gf_context *context, gf_job *job, gf_report *report, gf_error *err);

void gf_crew_describe(const gf_crew *crew, char *text, size_t size);

#endif
