#include "device/set.h"

#include <limits.h>

#include "device/budget.h"
#include "device/buffer_cache.h"

enum { STREAK_TO_WIDEN = 64 };

void gf_device_set_init(gf_device_set *set)
{
    set->count = set->turn = 0;
    pthread_mutex_init(&set->lock, NULL);
    pthread_cond_init(&set->left, NULL);
}

void gf_device_set_close(gf_device_set *set)
{
    while (set->count > 0)
        gf_device_close(set->queues[--set->count].device);
    pthread_cond_destroy(&set->left);
    pthread_mutex_destroy(&set->lock);
}

bool gf_device_set_add(gf_device_set *set, gf_device *device, bool elastic)
{
    if (device)
        set->queues[set->count++] = (gf_admission_queue){device, device, elastic, .room = INT_MAX};
    return device != NULL;
}

bool gf_device_set_cache(gf_device_set *set, gf_error *err)
{
    for (gf_admission_queue *q = set->queues; q < set->queues + set->count; q++)
        if (q->device == q->uncached && !(q->device = gf_buffer_cache_open(q->device, err)))
            return false;
    return true;
}

/* Ties go round. */
static gf_admission_queue *least_busy(gf_device_set *set)
{
    set->turn = (set->turn + 1) % set->count;
    gf_admission_queue *best = &set->queues[set->turn];
    for (gf_admission_queue *q = set->queues; q < set->queues + set->count; q++)
        best = q->assigned < best->assigned ? q : best;
    return best;
}

void gf_admit(gf_device_set *set, gf_admission *a)
{
    pthread_mutex_lock(&set->lock);
    gf_admission_queue *q = a->queue ? a->queue : least_busy(set);
    q->assigned++;
    while (q->inside >= q->room)
        pthread_cond_wait(&set->left, &set->lock);
    q->inside++;
    const bool alone = q->room == 1, last_try = alone && a->queue;
    pthread_mutex_unlock(&set->lock);

    /* The cache holds memory and rounds sizes up, so the last try goes without it. */
    *a = (gf_admission){q, last_try ? q->uncached : q->device, alone, last_try};
    if (last_try)
        gf_buffer_cache_trim(q->device);
    if (alone && q->elastic)
        gf_budget_set_limit(q->uncached, SIZE_MAX);
}

bool gf_leave(gf_device_set *set, const gf_admission *a, bool full)
{
    gf_admission_queue *q = a->queue;
    const bool crowded = full && !a->last_try;
    if (a->alone && q->elastic)
        gf_budget_set_limit(q->uncached, q->uncached->budget);
    pthread_mutex_lock(&set->lock);
    q->assigned--;
    q->inside--;
    if (crowded) {
        q->room = GF_MAX(GF_MIN(q->room - 1, q->inside), 1);
        q->streak = 0;
    } else if (q->room < INT_MAX && ++q->streak >= GF_MIN(4 * q->room, STREAK_TO_WIDEN)) {
        q->room++; /* files get smaller as a batch goes on */
        q->streak = 0;
    }
    pthread_cond_broadcast(&set->left);
    pthread_mutex_unlock(&set->lock);
    return crowded;
}
