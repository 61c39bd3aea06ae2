/* One of a batch's devices, with its JPEG engines, and as many jobs as its memory has room for. */
#ifndef GF_ENGINE_BATCH_STATION_H
#define GF_ENGINE_BATCH_STATION_H

#include <pthread.h>

#include "engine/job.h"
#include "io/gpu/engines.h"

typedef struct gf_station {
    gf_choice choice;
    gf_device *device;
    gf_device *ration;   /* beneath that, if it is a GPU */
    size_t limit;        /* the ration's, while jobs share it */
    gf_engines *engines; /* NULL unless they were asked for */
    sem_t *cores;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t left;
    int inside, room;
    int streak; /* jobs that have found enough memory since `room` changed */
} gf_station;

/* A job takes one of the `cores` while it works. Close the station even after an error. */
bool gf_station_open(gf_station *station, gf_context *context, gf_choice choice, bool engines,
                     sem_t *cores, gf_error *err);
void gf_station_close(gf_station *station);

/* Any thread may call this. It may wait for other jobs to end. */
bool gf_station_run(gf_station *station, gf_context *context, gf_job *job, gf_report *report,
                    gf_error *err);

#endif
