#include "engine/session/queued_job.h"

#include "engine/exec/bind.h"
#include "engine/session/prepare.h"

enum { MOST_KEPT_BYTES = 256 << 20 }; /* of tables and second inputs */

/* A plan whose steps stay bound. */
typedef struct bound_plan {
    gf_queue *queue;
    gf_prepared prepared;
    gf_binder binder; /* its context lasts only while the plan is made */
    gf_times times;
    gf_call *calls;
    gf_binding *bindings;
    int count; /* of those that binding was tried for */
} bound_plan;

typedef struct planning {
    gf_context *context;
    const gf_job *job;
    const gf_queued_run *run;
} planning;

void gf_queued_plans_init(gf_lru *plans)
{
    gf_lru_init(plans, MOST_KEPT_BYTES);
}

/* The input has a shape and no pixels, so an operation that would inspect it fails. */
static bool prepare(gf_prepared *p, const planning *how, gf_error *err)
{
    const gf_shape wanted = how->run->out.shape;
    gf_usage usage = {0};
    gf_job job = *how->job;
    job.image = (gf_source){.image.shape = how->run->in.shape};
    job.result.sink = &(gf_sink){.image.shape = wanted};
    job.result.layout = job.result.depth = true;
    p->setup = (gf_job_setup){how->context, job.session, &job, .usage = &usage};
    const bool ok = gf_prepare(p, err);
    p->setup = (gf_job_setup){0};
    return ok && !p->held.data && gf_same_shape(p->stored, wanted) && gf_can_queue(&p->plan);
}

static bool make_plan(gf_lru_request *request, void *value, gf_error *err)
{
    const planning *how = request->arg;
    bound_plan *b = value;
    const gf_plan *plan = &b->prepared.plan;
    b->queue = how->run->queue;
    gf_binder_init(&b->binder, how->context, &b->times);
    bool ok = prepare(&b->prepared, how, err) &&
              (b->calls = gf_alloc_zero(plan->count * sizeof *b->calls, err)) &&
              (b->bindings = gf_alloc_zero(plan->count * sizeof *b->bindings, err));
    for (; ok && b->count < plan->count; b->count++) {
        const gf_step *step = &plan->steps[b->count];
        ok = gf_bind(&b->binder, gf_session_device(how->job->session), step, &b->calls[b->count],
                     &b->bindings[b->count], err);
        request->bytes += step->table_size + gf_stride(step->with_shape) * step->with_shape.height;
    }
    return ok;
}

static void destroy_plan(void *value)
{
    bound_plan *b = value;
    bool lends = false;
    for (int i = 0; i < b->count; i++)
        lends |= b->bindings[i].table || b->bindings[i].operand || b->bindings[i].kernel;
    if (lends)
        b->queue->drain(b->queue);
    for (int i = 0; i < b->count; i++)
        gf_unbind(&b->bindings[i]);
    free(b->bindings);
    free(b->calls);
    gf_binder_destroy(&b->binder);
    gf_prepared_free(&b->prepared);
}

/* Each run counts towards compiling a step's kernel, which the plan's own binding then keeps. */
static bool queue_plan(bound_plan *b, gf_device *device, gf_queued_run run, gf_error *err)
{
    gf_call *calls = gf_alloc(b->count * sizeof *calls, err);
    bool ok = calls != NULL;
    for (int i = 0; ok && i < b->count; i++) {
        gf_binding counted = {0};
        calls[i] = b->calls[i];
        ok = gf_bind_kernel(&b->binder, device, &calls[i], &counted, err);
        gf_unbind(&counted);
    }
    run.tier = device->tier;
    run.calls = calls;
    run.count = b->count;
    ok = ok && gf_queue_calls(&run, err);
    free(calls);
    return ok;
}

gf_queueing gf_queue_job(gf_context *context, const gf_job *job, gf_lru *plans, gf_queued_run run,
                         gf_error *err)
{
    const gf_shape key[] = {run.in.shape, run.out.shape};
    gf_lru_request request = {
        .key = key,
        .key_size = sizeof key,
        .value_size = sizeof(bound_plan),
        .make = make_plan,
        .destroy = destroy_plan,
        .arg = &(planning){context, job, &run},
    };
    bound_plan *plan = gf_lru_acquire(plans, &request, &(gf_error){0});
    if (!plan)
        return GF_NOT_QUEUEABLE;
    const bool ok = queue_plan(plan, gf_session_device(job->session), run, err);
    gf_lru_release(plan);
    return ok ? GF_QUEUED : GF_QUEUEING_FAILED;
}
