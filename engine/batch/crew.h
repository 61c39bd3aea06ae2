/* The devices that a batch's files share. Each is opened once. */
#ifndef GF_ENGINE_BATCH_CREW_H
#define GF_ENGINE_BATCH_CREW_H

#include "engine/batch/outlook.h"
#include "engine/batch/station.h"

typedef struct gf_crew {
    gf_station stations[GF_MAX_GPUS];
    int count;
    gf_station *spare; /* the CPU, after the others, if auto chose a GPU */
    bool has_engines;
    sem_t cores; /* more threads than these may run jobs, if some wait for engines */
    const char *reason;

    pthread_mutex_t lock; /* guards the rest */
    int busy[GF_MAX_GPUS], turn;
    int rescues; /* files that the spare did after the GPU failed at them */
    gf_error warning;
} gf_crew;

/* Opens the job's choice, or what auto makes of the outlook. Close the crew even after an error. */
bool gf_crew_open(gf_crew *crew, gf_context *context, gf_choice choice, gf_outlook outlook,
                  gf_error *err);
void gf_crew_close(gf_crew *crew);

/* Starts a station's engines. Jobs go on meanwhile, and decode on the CPU. */
void gf_crew_start_engines(gf_crew *crew, const gf_context *context, int index);

/* Runs a job on the device that has the fewest under way. Any thread may call this. */
bool gf_crew_run(gf_crew *crew, gf_context *context, gf_job *job, gf_report *report, gf_error *err);

void gf_crew_describe(const gf_crew *crew, char *text, size_t size);

/* How many engines work. If none do, `why` says so in words. */
int gf_crew_count_engines(const gf_crew *crew, gf_error *why);

#endif
