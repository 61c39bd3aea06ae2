#include "workflows/compare/metrics.h"

#include <stdio.h>

#include "core/memory.h"
#include "engine/exec/bind.h"
#include "filters/compare/ssim.h"

enum { DELTAS, MARKS, SSIM, PLAN_COUNT };
enum { A, B, JUDGED, IMAGE_COUNT };

typedef struct state {
    gf_context *context;
    gf_metric_images *m;
    gf_comparison *result;
    gf_plan plans[PLAN_COUNT];
    gf_view spans; /* what the deltas' plan makes */

    gf_device *device, **opened;
    gf_view images[IMAGE_COUNT]; /* where the device can read them */
} state;

static bool make_plans(state *s, const gf_compare_options *options, gf_error *err)
{
    const gf_metric_images *m = s->m;
    for (int i = 0; i < PLAN_COUNT; i++)
        s->plans[i] = gf_plan_start(m->a.shape);
    return gf_plan_deltas(&s->plans[DELTAS], &m->b, err) &&
           gf_image_alloc(&s->spans, s->plans[DELTAS].shape, err) &&
           options->metric->plan(&s->plans[MARKS], &m->judged, &options->tuning, err) &&
           (!m->ssim.data || gf_plan_ssim(&s->plans[SSIM], &m->b, err));
}

static bool upload(state *s, gf_view *copy, gf_view image, gf_error *err)
{
    if (!gf_device_image_alloc(s->device, copy, image.shape, err))
        return false;
    const gf_pass pass = {.context = s->context,
                          .device = s->device,
                          .source = {.image = image},
                          .sink = {.image = *copy, .on_device = true}};
    return gf_pass_run(&pass, &s->result->times, err);
}

/* One pass. B is not left to gf_bind(), which would upload it again for each step. */
static bool run_plan(state *s, int which, const gf_view *b, gf_view out, gf_error *err)
{
    const gf_plan *plan = &s->plans[which];
    gf_call *calls = gf_alloc_zero(plan->count * sizeof *calls, err);
    if (!calls)
        return false;
    bool ok = true;
    for (int i = 0; ok && i < plan->count; i++) {
        plan->steps[i].with = NULL;
        ok = gf_bind(s->context, s->device, &plan->steps[i], &calls[i], &s->result->times, err);
        calls[i].with = *b;
    }
    const gf_pass pass = {.context = s->context,
                          .device = s->device,
                          .source = {.image = s->images[A], .on_device = true},
                          .sink = {.image = out},
                          .calls = calls,
                          .count = plan->count};
    ok = ok && gf_pass_run(&pass, &s->result->times, err);
    for (int i = 0; i < plan->count; i++)
        gf_unbind(s->device, &calls[i]);
    free(calls);
    return ok;
}

static bool run_plans(state *s, gf_error *err)
{
    gf_metric_images *m = s->m;
    if (!run_plan(s, DELTAS, &s->images[B], s->spans, err) ||
        (m->ssim.data && !run_plan(s, SSIM, &s->images[B], m->ssim, err)))
        return false;
    m->deltas = gf_deltas_total(&s->spans);
    if (m->deltas.largest > 0)
        return run_plan(s, MARKS, &s->images[s->images[JUDGED].data ? JUDGED : B], m->marks, err);
    for (int y = 0; y < m->marks.bottom; y++)
        memset(gf_row(&m->marks, y), GF_MARK_SAME, m->marks.shape.width);
    return true;
}

static bool run_on(state *s, gf_device *device, gf_error *err)
{
    const gf_metric_images *m = s->m;
    const gf_view images[] = {m->a, m->b, m->judged};
    const int count = m->judged.data == m->b.data ? 2 : 3;
    snprintf(s->result->device, sizeof s->result->device, "%s (%s)", device->name, device->model);
    s->device = device;
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        if (device->remote)
            ok = upload(s, &s->images[i], images[i], err);
        else
            s->images[i] = images[i];
    }
    ok = ok && run_plans(s, err);
    for (int i = 0; device->remote && i < count; i++)
        gf_device_image_free(device, &s->images[i]);
    return ok;
}

static bool run_on_choice(state *s, gf_choice choice, gf_error *err)
{
    if (!*s->opened)
        *s->opened = gf_open_choice(s->context, choice, err);
    return *s->opened && run_on(s, *s->opened, err);
}

/* Of every few rows, since it is only for an estimate. */
static double share_of_unequal_rows(const gf_metric_images *m)
{
    enum { STEP = 7 };
    const gf_shape shape = m->a.shape;
    int unequal = 0, seen = 0;
    for (int y = 0; y < shape.height; y += STEP, seen++)
        unequal += memcmp(gf_row(&m->a, y), gf_row(&m->b, y), gf_row_bytes(shape)) != 0;
    return (double)unequal / seen;
}

/* As one step over the pixels that the CPU cannot skip, with both images to copy. */
static gf_estimate estimate(const state *s)
{
    const gf_shape shape = s->m->a.shape;
    double nanoseconds = 0; /* for each pixel */
    for (const gf_plan *plan = s->plans; plan < s->plans + PLAN_COUNT; plan++)
        for (const gf_step *step = plan->steps; step && step < plan->steps + plan->count; step++)
            nanoseconds += step->cost * gf_row_samples(step->out) / shape.width;
    gf_step all = {.out = {shape.width, shape.height, GF_GRAY, GF_U8},
                   .cost = (float)(nanoseconds * share_of_unequal_rows(s->m))};
    gf_plan plan = {.shape = shape, .steps = &all, .count = 1};
    plan.shape.height *= 2;
    return gf_estimate_plan(&plan, NULL, gf_pool_threads(s->context->pool));
}

static bool auto_prefers_gpu(const state *s)
{
    char *reason = s->result->reason;
    if (!s->context->gpu_present()) {
        snprintf(reason, sizeof s->result->reason, "there is no GPU");
        return false;
    }
    const gf_estimate times = estimate(s);
    snprintf(reason, sizeof s->result->reason,
             "comparing should take %.0f ms on the CPU, and %.0f ms on a GPU that must first start",
             times.cpu * 1000, times.gpu * 1000);
    return times.gpu < times.cpu;
}

static bool choose_and_run(state *s, const gf_compare_job *job, gf_error *err)
{
    snprintf(s->result->reason, sizeof s->result->reason, "it was asked for");
    if (job->open_device)
        return run_on(s, job->open_device, err);
    if (job->device.kind != GF_AUTO)
        return run_on_choice(s, job->device, err);
    return (!s->result->warning.text[0] && auto_prefers_gpu(s) &&
            run_on_choice(s, (gf_choice){.kind = GF_CUDA, .memory = job->device.memory},
                          &s->result->warning)) ||
           run_on(s, s->context->cpu, err);
}

bool gf_run_metrics(gf_context *context, const gf_compare_job *job, gf_metric_images *m,
                    gf_device **opened, gf_comparison *result, gf_error *err)
{
    state s = {.context = context, .m = m, .result = result, .opened = opened};
    const bool ok = make_plans(&s, job->options, err) && choose_and_run(&s, job, err);
    gf_image_free(&s.spans);
    for (int i = 0; i < PLAN_COUNT; i++)
        gf_plan_free(&s.plans[i]);
    return ok;
}
