/* The order in which a batch's files are done, and what they promise a GPU. */
#ifndef GF_ENGINE_BATCH_SCHEDULE_H
#define GF_ENGINE_BATCH_SCHEDULE_H

#include "engine/batch/outlook.h"
#include "engine/batch/state.h"

typedef struct gf_task {
    gf_entry *entry;
    double weight;
    size_t engine_bytes; /* as gf_decoding_load has them, if engines are to be used */
    bool shared;         /* among threads */
} gf_task;

typedef struct gf_schedule {
    const gf_batch_state *s;
    gf_task *tasks; /* the caller frees them */
    int count;
    double weight; /* of them all */
} gf_schedule;

/* Large files go first, and those that could keep the rest waiting let idle threads help. */
bool gf_schedule_make(gf_schedule *schedule, const gf_batch_state *s, gf_error *err);

gf_outlook gf_schedule_outlook(const gf_schedule *schedule);

/* Reads every header, to bring files of one size to a GPU's JPEG engines together. */
bool gf_schedule_for_engines(gf_schedule *schedule, gf_error *err);

#endif
