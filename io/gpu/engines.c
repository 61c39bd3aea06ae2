#include "io/gpu/engines.h"

#include <pthread.h>

#include "core/memory.h"
#include "io/gpu/dct.h"
#include "io/gpu/self_check.h"

enum { MAX_FAILURES = 3 }; /* of whole rounds, after which the engines are given up */

typedef struct ticket {
    struct ticket *next;
    gf_order *order;
    struct lane *watches; /* the last in a round waits for the hardware, on behalf of all */
    bool served;
} ticket;

typedef struct lane {
    ticket *tickets[GF_MAX_ENGINES];
    int count; /* 0 while it is free */
    bool ok;
    gf_error err;
} lane;

struct gf_engines {
    gf_device *gpu;
    size_t max_bytes;
    sem_t *cores;
    gf_hardware *hardware;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t moved;
    bool working;
    gf_error trouble;
    int failures;
    ticket *first, **last;
    int queued, taken;
    bool submitting;
    lane lanes[GF_ENGINE_LANES];
};

gf_engines *gf_engines_create(gf_device *gpu, size_t max_bytes, sem_t *cores, gf_error *err)
{
    gf_engines *e = gf_alloc_zero(sizeof *e, err);
    if (e) {
        *e = (gf_engines){.gpu = gpu, .max_bytes = max_bytes, .cores = cores, .last = &e->first};
        gf_error_set(&e->trouble, "they were not started");
        pthread_mutex_init(&e->lock, NULL);
        pthread_cond_init(&e->moved, NULL);
    }
    return e;
}

void gf_engines_destroy(gf_engines *e)
{
    if (!e)
        return;
    if (e->hardware)
        e->hardware->close(e->hardware);
    pthread_cond_destroy(&e->moved);
    pthread_mutex_destroy(&e->lock);
    free(e);
}

/* The check has a queue to itself, so that no user's file gets in before it has passed. */
static bool passes_check(gf_device *gpu, gf_hardware *hardware, gf_error *err)
{
    gf_engines *trial = gf_engines_create(gpu, SIZE_MAX, NULL, err);
    if (!trial)
        return false;
    trial->hardware = hardware;
    trial->working = true;
    const bool ok = gf_engines_self_check(trial, err);
    trial->hardware = NULL;
    gf_engines_destroy(trial);
    return ok;
}

void gf_engines_start(gf_engines *e, gf_hardware_open_fn *open, int gpu)
{
    gf_error trouble = {0};
    gf_hardware *hardware = open(gpu, &trouble);
    const bool working = hardware && passes_check(e->gpu, hardware, &trouble);
    pthread_mutex_lock(&e->lock);
    e->hardware = hardware;
    e->working = working;
    e->trouble = trouble;
    pthread_mutex_unlock(&e->lock);
}

int gf_engines_count(gf_engines *e, gf_error *why)
{
    pthread_mutex_lock(&e->lock);
    const int count = e->working ? e->hardware->engines : 0;
    *why = e->trouble;
    pthread_mutex_unlock(&e->lock);
    return count;
}

gf_device *gf_engines_device(const gf_engines *e)
{
    return e->gpu;
}

bool gf_engines_want(gf_engines *e, const gf_planes *planes)
{
    pthread_mutex_lock(&e->lock);
    const bool working = e->working;
    const bool sated = working && e->queued + e->taken >= GF_ENGINE_LANES * e->hardware->engines;
    pthread_mutex_unlock(&e->lock);
    return working && !sated && planes->size <= e->max_bytes && planes->of[0].side == GF_JPEG_SIDE;
}

/* A full round may line up behind another. A short one goes only to engines that stand idle. */
static lane *lane_for_round(gf_engines *e)
{
    const bool due = e->queued >= e->hardware->engines || (e->queued > 0 && e->taken == 0);
    for (lane *l = e->lanes; due && !e->submitting && l < e->lanes + GF_ENGINE_LANES; l++)
        if (l->count == 0)
            return l;
    return NULL;
}

/* This and the next let go of the lock while they call the hardware. */
static void submit_round(gf_engines *e, lane *l)
{
    gf_order *orders[GF_MAX_ENGINES];
    for (; e->first && l->count < e->hardware->engines; e->first = e->first->next) {
        l->tickets[l->count] = e->first;
        orders[l->count++] = e->first->order;
    }
    if (!e->first)
        e->last = &e->first;
    e->queued -= l->count;
    e->taken += l->count;

    e->submitting = true;
    pthread_mutex_unlock(&e->lock);
    l->ok = e->hardware->submit(e->hardware, (int)(l - e->lanes), orders, l->count, &l->err);
    pthread_mutex_lock(&e->lock);
    e->submitting = false;
    l->tickets[l->count - 1]->watches = l;
    pthread_cond_broadcast(&e->moved);
}

static void watch_round(gf_engines *e, lane *l)
{
    pthread_mutex_unlock(&e->lock);
    l->ok &= e->hardware->wait(e->hardware, (int)(l - e->lanes), l->ok ? &l->err : &(gf_error){0});
    pthread_mutex_lock(&e->lock);
    if (!l->ok && ++e->failures == MAX_FAILURES) {
        e->working = false;
        e->trouble = l->err;
    }
    for (; l->count > 0; e->taken--) {
        ticket *t = l->tickets[--l->count];
        t->order->refused |= !l->ok;
        t->served = true;
    }
    pthread_cond_broadcast(&e->moved);
}

/*
 * A thread that has submitted a round goes on with any that is due, even once its own file is
 * ready: on busy cores, waking another would leave the engines idle for a millisecond or two.
 */
void gf_engines_decode(gf_engines *e, gf_order *order)
{
    ticket own = {.order = order};
    if (e->cores)
        sem_post(e->cores);
    pthread_mutex_lock(&e->lock);
    *e->last = &own;
    e->last = &own.next;
    e->queued++;
    for (bool feeding = false;;) {
        lane *l = feeding || !own.served ? lane_for_round(e) : NULL;
        feeding = false;
        if (own.watches && !own.served)
            watch_round(e, own.watches);
        else if ((feeding = l != NULL))
            submit_round(e, l);
        else if (own.served)
            break;
        else
            pthread_cond_wait(&e->moved, &e->lock);
    }
    pthread_mutex_unlock(&e->lock);
    while (e->cores && sem_wait(e->cores) != 0)
        continue; /* a signal */
}
