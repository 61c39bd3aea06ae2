#include "engine/exec/group.h"

#include "core/memory.h"
#include "device/arena.h"
#include "device/shares.h"
#include "engine/exec/bind.h"
#include "engine/exec/group_state.h"
#include "engine/exec/render.h"
#include "io/gpu/steps.h"

/* One step of each member that has so many. */
typedef struct step_round {
    int count;
    gf_call calls[GF_MOST_MEMBERS];
    gf_binding bindings[GF_MOST_MEMBERS];
    int members[GF_MOST_MEMBERS];
    size_t table_bytes, scratch_bytes;
    uint8_t *staged_tables, *block; /* the block has the tables, and then the scratch */
} step_round;

static size_t padded(size_t size)
{
    return GF_ROUND_UP(size, GF_GPU_SLACK);
}

static size_t scratch_of(const gf_device *device, const gf_step *step)
{
    return padded(gf_step_scratch(step, device->tier, step->out.height));
}

size_t gf_member_bytes(const gf_context *context, const gf_device *device, const gf_task *task)
{
    enum { HOST_WEIGHT = 4 }; /* a decoder on the CPU may hold the whole image until it is closed */
    const gf_reader *reader = task->source.reader;
    const gf_shape in = gf_source_shape(&task->source);
    const bool decodes = reader && gf_reader_gpu_samples(reader) > 0;
    if (in.height == 0 || task->source.on_device || !(decodes || gf_is_staged_whole(in)))
        return 0;
    size_t most = decodes ? gf_image_bytes(in) + gf_reader_gpu_workspace(reader)
                          : HOST_WEIGHT * gf_image_bytes(in);
    const gf_plan *plan = task->plan;
    for (int i = 0; i < plan->count; i++) {
        const gf_step *step = &plan->steps[i];
        most = GF_MAX(most, gf_image_bytes(step->in) + gf_image_bytes(step->out) +
                                step->table_size + scratch_of(device, step));
    }
    if (gf_group_encodes(context, device, task))
        most =
            GF_MAX(most, gf_image_bytes(plan->shape) +
                             gf_writer_gpu_workspace(
                                 task->sink.writer, gf_share_of(device, GF_ENCODER_SCRATCH_SHARE)));
    return most + 8 * GF_GPU_SLACK;
}

static bool has_several_sinks(const gf_task *task)
{
    return task->tap_count > 0 || task->wants_result;
}

/* Otherwise its result waits in the arena, to be encoded or downloaded with the others. */
static bool fills_own_sinks(const gf_task *task)
{
    return has_several_sinks(task) || task->sink.on_device;
}

/* Whether its steps are only launches, with no part for the host in between. */
static bool keeps_step(const gf_task *task)
{
    const gf_plan *plan = task->plan;
    for (int i = 0; i < plan->count; i++) {
        const gf_step *step = &plan->steps[i];
        if (step->adapt || step->check || step->kernels->run_whole)
            return false;
    }
    return !has_several_sinks(task) && (plan->count > 0 || !task->sink.on_device);
}

/* Any other member has an ordinary schedule, from its image to another or to its own sinks. */
static bool run_apart(gf_group *g, int index, gf_error *err)
{
    gf_member *member = &g->members[index];
    gf_task task = *member->task;
    gf_view result = {0};
    if (!fills_own_sinks(&task) && !gf_device_image_alloc(g->arena, &result, task.plan->shape, err))
        return false;
    task.source = (gf_source){.image = g->images[index], .on_device = true};
    task.sink = result.data ? (gf_sink){.image = result, .on_device = true} : task.sink;
    gf_usage usage = {0};
    const bool ok = gf_render_task(g->context, g->device, &task, &usage, &(gf_error){0});
    gf_times_add(&g->times, &usage.times);
    member->usage->gpu_encoded = usage.gpu_encoded;
    member->done = ok && !result.data;
    gf_device_image_free(g->arena, &g->images[index]);
    g->images[index] = result;
    if (!ok)
        gf_device_image_free(g->arena, &g->images[index]);
    return true;
}

static bool ends_in_sink(const gf_task *task, int index)
{
    return task->sink.on_device && index == task->plan->count - 1;
}

static bool add_call(gf_group *g, step_round *r, gf_binder *binder, int member, int index,
                     gf_error *err)
{
    const gf_task *task = g->members[member].task;
    const gf_step *step = &task->plan->steps[index];
    gf_call *call = &r->calls[r->count];
    r->members[r->count] = member;
    r->table_bytes += padded(step->table_size);
    r->scratch_bytes += scratch_of(g->device, step);
    if (!gf_bind_without_table(binder, g->device, step, call, &r->bindings[r->count++], err))
        return false;
    call->in = g->images[member];
    if (!ends_in_sink(task, index))
        return gf_device_image_alloc(g->arena, &call->out, step->out, err);
    call->out = task->sink.image;
    return true;
}

static bool queue_round(gf_group *g, step_round *r, gf_error *err)
{
    const gf_backend *backend = g->arena->backend;
    if (!(r->block =
              backend->alloc(g->arena, GF_ON_DEVICE, r->table_bytes + r->scratch_bytes, err)) ||
        !(r->staged_tables = backend->alloc(g->arena, GF_STAGING, r->table_bytes, err)))
        return false;
    size_t table = 0, scratch = r->table_bytes;
    for (gf_call *call = r->calls; call < r->calls + r->count; call++) {
        const gf_step *step = call->step;
        if (step->table)
            memcpy(r->staged_tables + table, step->table, step->table_size);
        call->table = step->table ? r->block + table : NULL;
        call->scratch = r->block + scratch;
        table += padded(step->table_size);
        scratch += scratch_of(g->device, step);
    }
    return gf_copy_bytes(backend->upload, g->stream, r->block, r->staged_tables, table, err) &&
           gf_run_calls(backend, g->stream, r->calls, r->count, err);
}

/* Sets `more` unless no member has a step at that index. */
static bool run_round(gf_group *g, gf_binder *binder, int index, bool *more, gf_error *err)
{
    step_round r = {0};
    bool ok = true;
    for (int i = 0; ok && i < g->count; i++) {
        const gf_task *task = g->members[i].task;
        if (g->images[i].data && index < task->plan->count && keeps_step(task))
            ok = add_call(g, &r, binder, i, index, err);
    }
    if (!(*more = r.count > 0))
        return true;
    ok = ok && queue_round(g, &r, err);
    ok &= gf_group_wait(g, ok ? err : &(gf_error){0}); /* even so, since a kernel may be running */
    for (int i = 0; i < r.count; i++) {
        gf_member *member = &g->members[r.members[i]];
        gf_view *image = &g->images[r.members[i]];
        gf_unbind(&r.bindings[i]);
        gf_device_image_free(g->arena, image);
        if (ends_in_sink(member->task, index))
            member->done = ok;
        else
            *image = r.calls[i].out;
    }
    g->arena->backend->release(g->arena, GF_ON_DEVICE, r.block);
    g->arena->backend->release(g->arena, GF_STAGING, r.staged_tables);
    return ok;
}

static bool run_steps(gf_group *g, gf_error *err)
{
    gf_binder binder;
    gf_binder_init(&binder, g->context, &g->times);
    bool ok = true, more = true;
    for (int index = 0; ok && more; index++)
        ok = !gf_interrupted(g->context) && run_round(g, &binder, index, &more, err);
    gf_binder_destroy(&binder);
    for (int i = 0; ok && i < g->count; i++)
        ok = !g->images[i].data || keeps_step(g->members[i].task) || run_apart(g, i, err);
    return ok;
}

bool gf_render_group(gf_context *context, gf_device *device, gf_member *members, int count,
                     size_t bytes, gf_error *err)
{
    gf_group g = {context, device, gf_arena_open(device, bytes, err), .members = members, count};
    if (!g.arena)
        return false;
    const bool ok = (g.stream = device->backend->open_stream(device, err)) &&
                    gf_group_read(&g, err) && run_steps(&g, err) && gf_group_write(&g, err);
    if (g.stream)
        device->backend->close_stream(g.stream);
    for (int i = 0; i < count; i++)
        gf_device_image_free(g.arena, &g.images[i]);
    device->backend->release(device, GF_STAGING, g.staging);
    gf_device_close(g.arena);
    gf_times_add(&members->usage->times, &g.times);
    return ok;
}
