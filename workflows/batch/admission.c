/*
 * How much memory a job will want is not worked out ahead. One that finds too little starts again,
 * and fewer are let in from then on. That also suits a small card, or one that others are using.
 */
#include "workflows/batch/admission.h"

#include <limits.h>

#include "device/budget.h"
#include "device/buffer_cache.h"

/* Without --gpu-memory: what an ordinary card has. A job that needs more gets it, alone. */
static const size_t USUAL_MEMORY = 5600ull << 20;

enum { STREAK_TO_WIDEN = 64 };

static bool open_gpu(gf_admission *s, gf_context *context, gf_error *err)
{
    gf_choice budgeted = s->choice;
    budgeted.memory = budgeted.memory ? budgeted.memory : USUAL_MEMORY;
    s->budget = gf_open_choice(context, budgeted, err);
    if (!(s->device = gf_buffer_cache_open(s->budget, err)))
        return false;
    s->limit = s->device->budget;
    return true;
}

bool gf_admission_open(gf_admission *s, gf_context *context, gf_choice choice, gf_error *err)
{
    *s = (gf_admission){.choice = choice, .room = INT_MAX};
    pthread_mutex_init(&s->lock, NULL);
    pthread_cond_init(&s->left, NULL);
    if (choice.kind == GF_CUDA)
        return open_gpu(s, context, err);
    s->device = gf_buffer_cache_open(gf_open_choice(context, choice, err), err);
    return s->device != NULL;
}

void gf_admission_close(gf_admission *s)
{
    gf_device_close(s->device);
    pthread_cond_destroy(&s->left);
    pthread_mutex_destroy(&s->lock);
}

/* Returns whether the job will have the device to itself. */
static bool enter(gf_admission *s)
{
    pthread_mutex_lock(&s->lock);
    while (s->inside >= s->room)
        pthread_cond_wait(&s->left, &s->lock);
    s->inside++;
    const bool alone = s->room == 1;
    pthread_mutex_unlock(&s->lock);
    return alone;
}

static void leave(gf_admission *s, bool crowded)
{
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
static bool run_alone(gf_admission *s, gf_context *context, gf_job *job, bool last_try,
                      gf_report *report, gf_error *err)
{
    if (last_try)
        gf_buffer_cache_trim(s->device);
    gf_budget_set_limit(s->budget, s->choice.memory ? s->limit : SIZE_MAX);
    const bool ok = gf_run_job(context, job, report, err);
    gf_budget_set_limit(s->budget, s->limit);
    return ok;
}

bool gf_admission_run(gf_admission *s, gf_context *context, gf_job *job, gf_report *report,
                      gf_error *err)
{
    job->open_device = s->device;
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
