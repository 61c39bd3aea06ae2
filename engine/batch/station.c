/*
 * How much memory a job will want is not worked out ahead. One that finds too little starts again,
 * and fewer are let in from then on. That also suits a small card, or one that others are using.
 */
#include "engine/batch/station.h"

#include <limits.h>

#include "engine/ration.h"
#include "engine/resident.h"

/* Without --gpu-memory: what an ordinary card has. A job that needs more gets it, alone. */
static const size_t USUAL_MEMORY = 5600ull << 20;

/* nvJPEG allocates for itself: a little over the planes of the largest file, for each engine. */
enum { ENGINES_IN_ALLOWANCE = 5, PLANES_IN_ENGINES = 10 };

enum { STREAK_TO_WIDEN = 64 };

static bool open_gpu(gf_station *s, gf_context *context, bool engines, gf_error *err)
{
    gf_choice rationed = s->choice;
    rationed.memory = rationed.memory ? rationed.memory : USUAL_MEMORY;
    s->ration = gf_open_choice(context, rationed, err);
    if (!(s->device = gf_resident_open(s->ration, err)))
        return false;
    const size_t for_engines = engines ? s->device->allowance / ENGINES_IN_ALLOWANCE : 0;
    s->limit = s->device->allowance - for_engines;
    gf_ration_limit(s->ration, s->limit);
    return !engines || (s->engines = gf_engines_create(s->device, for_engines / PLANES_IN_ENGINES,
                                                       s->cores, err));
}

bool gf_station_open(gf_station *s, gf_context *context, gf_choice choice, bool engines,
                     sem_t *cores, gf_error *err)
{
    *s = (gf_station){.choice = choice, .cores = cores, .room = INT_MAX};
    pthread_mutex_init(&s->lock, NULL);
    pthread_cond_init(&s->left, NULL);
    if (choice.kind == GF_CUDA)
        return open_gpu(s, context, engines, err);
    s->device = gf_resident_open(gf_open_choice(context, choice, err), err);
    return s->device != NULL;
}

void gf_station_close(gf_station *s)
{
    gf_engines_destroy(s->engines);
    gf_device_close(s->device);
    pthread_cond_destroy(&s->left);
    pthread_mutex_destroy(&s->lock);
}

/* Returns whether the job will have the device to itself. */
static bool enter(gf_station *s)
{
    pthread_mutex_lock(&s->lock);
    while (s->inside >= s->room)
        pthread_cond_wait(&s->left, &s->lock);
    s->inside++;
    const bool alone = s->room == 1;
    pthread_mutex_unlock(&s->lock);
    while (sem_wait(s->cores) != 0)
        continue; /* a signal */
    return alone;
}

static void leave(gf_station *s, bool crowded)
{
    sem_post(s->cores);
    pthread_mutex_lock(&s->lock);
    s->inside--;
    if (crowded) {
        s->room = GF_MAX(GF_MIN(s->room - 1, s->inside), 1);
        s->streak = 0;
    } else if (s->room < INT_MAX && ++s->streak >= GF_MIN(4 * s->room, STREAK_TO_WIDEN)) {
        s->room++; /* files get smaller as a batch goes on */
        s->streak = 0;
    }
    pthread_cond_broadcast(&s->left);
    pthread_mutex_unlock(&s->lock);
}

/* A job that is alone has no usual limit. On a last try it is not handed oversized spares. */
static bool run_alone(gf_station *s, gf_context *context, gf_job *job, bool last_try,
                      gf_report *report, gf_error *err)
{
    if (last_try)
        gf_resident_trim(s->device);
    gf_ration_limit(s->ration, s->choice.memory ? s->limit : SIZE_MAX);
    const bool ok = gf_run_job(context, job, report, err);
    gf_ration_limit(s->ration, s->limit);
    return ok;
}

bool gf_station_run(gf_station *s, gf_context *context, gf_job *job, gf_report *report,
                    gf_error *err)
{
    job->open_device = s->device;
    job->engines = s->engines;
    for (bool again = false;; again = true) {
        const bool alone = enter(s);
        const bool ok = alone ? run_alone(s, context, job, again, report, err)
                              : gf_run_job(context, job, report, err);
        const bool crowded = !ok && err->kind == GF_DEVICE_FULL && !(alone && again);
        leave(s, crowded);
        if (!crowded)
            return ok;
    }
}
