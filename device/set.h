/*
 * The devices that a session's tasks share, each behind an admission queue.
 *
 * How much memory a task will want is not worked out ahead. One that finds too little starts again,
 * and fewer are let in from then on. That also suits a small card, or one that others are using.
 */
#ifndef GF_DEVICE_SET_H
#define GF_DEVICE_SET_H

#include <pthread.h>

#include "device/device.h"

enum { GF_MAX_GPUS = 32 };

typedef struct gf_admission_queue {
    gf_device *device;
    gf_device *uncached; /* the same, or what lies beneath its buffer cache */
    bool elastic;        /* its budget is lifted for a task that is alone */
    int assigned, inside, room;
    int streak; /* tasks that have found enough memory since `room` changed */
} gf_admission_queue;

typedef struct gf_device_set {
    pthread_mutex_t lock; /* guards the queues' counts, and the turn */
    pthread_cond_t left;
    gf_admission_queue queues[GF_MAX_GPUS];
    int count, turn;
} gf_device_set;

/* A task's place on a device. It starts out zeroed. */
typedef struct gf_admission {
    gf_admission_queue *queue;
    gf_device *device;
    bool alone, last_try;
} gf_admission;

void gf_device_set_init(gf_device_set *set);
void gf_device_set_close(gf_device_set *set);

/* Takes over the device, and is false for NULL. An elastic one comes from gf_budget_open(). */
bool gf_device_set_add(gf_device_set *set, gf_device *device, bool elastic);

/* Puts a buffer cache on each device that has none. After an error the set can only be closed. */
bool gf_device_set_cache(gf_device_set *set, gf_error *err);

/* Waits for room on the device that has the fewest tasks, or on the same one as before. */
void gf_admit(gf_device_set *set, gf_admission *admission);

/* Says whether the task found the device `full`. Returns whether it is worth another try. */
bool gf_leave(gf_device_set *set, const gf_admission *admission, bool full);

#endif
