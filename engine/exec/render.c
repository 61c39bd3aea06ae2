#include "engine/exec/render.h"

#include "device/shares.h"
#include "engine/exec/pass.h"
#include "engine/exec/range.h"
#include "engine/exec/schedule.h"
#include "engine/exec/tiles.h"
#include "engine/exec/whole.h"
#include "filters/point/point.h"
#include "filters/stats/stats.h"

typedef struct renderer {
    gf_context *context;
    gf_device *device;
    const gf_task *task;
    gf_usage *usage;
    gf_binder binder;
    gf_schedule schedule;
    gf_view *images; /* each stage's output, while it waits for later ones */
} renderer;

typedef struct inspection {
    gf_inspector inspector; /* first, since run() gets its address */
    gf_context *context;
    gf_device *device;
    gf_source source;
    gf_times *times;
} inspection;

static bool inspect(gf_inspector *inspector, gf_plan *analysis, gf_view *result, gf_error *err)
{
    const inspection *i = (inspection *)inspector;
    return gf_render_image(i->context, i->device, analysis, i->source, result, i->times, err);
}

static bool adapt(const renderer *r, gf_step *step, gf_source input, gf_error *err)
{
    inspection i = {{inspect, .shape = step->in}, r->context, r->device, input, &r->usage->times};
    const bool ok = step->adapt(step, &i.inspector, err);
    gf_stats_free(&i.inspector.stats);
    return ok;
}

static gf_device *owner_of(const renderer *r, const gf_stage *stage)
{
    return r->device->remote && stage->to == GF_IN_HOST ? r->context->cpu : r->device;
}

static gf_source input_of(const renderer *r, const gf_stage *stage)
{
    if (stage->input == GF_FROM_SOURCE)
        return r->task->source;
    return (gf_source){.image = r->images[stage->input],
                       .on_device = r->schedule.stages[stage->input].to == GF_IN_DEVICE};
}

static bool run_bound(renderer *r, gf_stage_kind kind, gf_pass *pass, gf_error *err)
{
    gf_call *calls = gf_alloc_zero(pass->count * (sizeof *calls + sizeof(gf_binding)), err);
    if (!calls)
        return false;
    gf_binding *bindings = (gf_binding *)(calls + pass->count);
    bool ok = true;
    for (int i = 0; ok && i < pass->count; i++)
        ok = gf_bind(&r->binder, pass->device, &pass->steps[i], &calls[i], &bindings[i], err);
    pass->calls = calls;
    if (ok && kind == GF_WHOLE) {
        calls->in = pass->source.image;
        calls->out = pass->sink.image;
        ok = gf_run_whole(r->context, pass->device, *calls, &r->usage->times, err);
    } else if (ok) {
        ok = gf_pass_run(pass, &r->usage->times, err);
    }
    for (int i = 0; i < pass->count; i++)
        gf_unbind(&bindings[i]);
    free(calls);
    return ok;
}

/* With no step to run, nothing would move the rows from one image on a GPU to another. */
static bool copy_within_device(renderer *r, gf_pass *pass, gf_error *err)
{
    const gf_shape shape = pass->source.image.shape;
    gf_plan plan = gf_plan_start(shape);
    pass->steps = gf_plan_program(&plan, &(gf_program){0}, shape.layout, shape.depth, err);
    pass->count = 1;
    const bool ok = pass->steps && run_bound(r, GF_BANDS, pass, err);
    gf_plan_free(&plan);
    return ok;
}

static bool run_steps(renderer *r, const gf_stage *stage, gf_source source, gf_view *output,
                      gf_error *err)
{
    if ((stage->count > 0 && stage->steps->adapt && !adapt(r, stage->steps, source, err)) ||
        (!stage->sink && !gf_device_image_alloc(owner_of(r, stage), output, stage->shape, err)))
        return false;
    const gf_sink sink = stage->sink
                             ? *stage->sink
                             : (gf_sink){.image = *output, .on_device = stage->to == GF_IN_DEVICE};
    gf_device *device = stage->on_cpu ? r->context->cpu : r->device;
    if (device->remote && !source.on_device && !r->usage->gpu_decoded)
        r->usage->uploaded = gf_source_shape(&r->task->source);
    if (stage->kind == GF_TILES)
        return gf_run_tiles(&r->binder, device, stage->steps, &source.image, &sink.image, err);
    gf_pass pass = {r->context, device, source, sink, stage->steps, stage->count, NULL};
    return stage->count == 0 && source.on_device && sink.on_device
               ? copy_within_device(r, &pass, err)
               : run_bound(r, stage->kind, &pass, err);
}

/* The binder keeps the latest second input, for which only a stage that shares it has room. */
static bool shares_operand(const gf_stage *before, const gf_stage *stage)
{
    return before->count == 1 && stage->count > 0 && stage->kind == GF_BANDS &&
           before->steps->with == stage->steps->with;
}

static bool decode(renderer *r, gf_error *err)
{
    const bool ok = gf_read_to_device(r->device, &r->task->source.reader, r->images, 1, NULL,
                                      &r->usage->times, err);
    r->usage->gpu_decoded = r->images->data != NULL;
    return ok;
}

static bool run_stage(renderer *r, int index, gf_error *err)
{
    const gf_stage *stage = &r->schedule.stages[index];
    gf_source source = input_of(r, stage);
    gf_usage *usage = r->usage;
    if (index > 0 && !shares_operand(stage - 1, stage))
        gf_lru_trim(&r->binder.caches.operands);
    if (stage->kind == GF_DECODE)
        return decode(r, err);
    usage->gpu_encoded |= stage->kind == GF_ENCODE;
    return stage->kind == GF_ENCODE
               ? gf_write_from_device(r->device, &stage->sink->writer, &source.image, 1,
                                      gf_share_of(r->device, GF_ENCODER_SCRATCH_SHARE),
                                      &usage->times, err)
               : run_steps(r, stage, source, &r->images[index], err);
}

/* Frees a stage's output, unless a stage from `next` on reads it. */
static void release_image(renderer *r, int index, int next)
{
    while (next < r->schedule.count && r->schedule.stages[next].input != index)
        next++;
    if (index != GF_FROM_SOURCE && next == r->schedule.count && r->images[index].data)
        gf_device_image_free(owner_of(r, &r->schedule.stages[index]), &r->images[index]);
}

/* If the GPU's decoder declines the file, nothing has happened yet, and there is another schedule.
 */
static bool run_schedule(renderer *r, bool may_decode, gf_error *err)
{
    const gf_task *task = r->task;
    gf_schedule *schedule = &r->schedule;
    r->images = NULL;
    bool ok = gf_schedule_make(schedule, r->context, r->device, task, may_decode, err) &&
              (r->images = gf_alloc_zero(schedule->count * sizeof *r->images, err));
    bool declined = false;
    for (int i = 0; ok && !declined && i < schedule->count; i++) {
        if (i == schedule->after_taps && task->wants_result && !task->wants_result(task->arg))
            break;
        ok = run_stage(r, i, err);
        declined = schedule->stages[i].kind == GF_DECODE && !r->usage->gpu_decoded;
        release_image(r, schedule->stages[i].input, i + 1);
    }
    for (int i = 0; r->images && i < schedule->count; i++)
        release_image(r, i, schedule->count);
    free(r->images);
    free(schedule->stages);
    return ok && (!declined || run_schedule(r, false, err));
}

static const gf_plan *plan_at(const gf_task *task, int index)
{
    return index < task->tap_count ? task->taps[index].plan : task->plan;
}

bool gf_render_task(gf_context *context, gf_device *device, const gf_task *task, gf_usage *usage,
                    gf_error *err)
{
    renderer r = {.context = context, .device = device, .task = task, .usage = usage};
    usage->uploaded = (gf_shape){0};
    usage->gpu_decoded = usage->gpu_encoded = false;
    gf_binder_init(&r.binder, context, &usage->times);
    bool ok = true;
    for (int i = 0; ok && i <= task->tap_count; i++)
        ok = gf_range_open(plan_at(task, i), err);
    ok = ok && run_schedule(&r, true, err);
    for (int i = 0; i <= task->tap_count; i++) {
        ok = ok && gf_range_finish(plan_at(task, i), err);
        gf_range_close(plan_at(task, i));
    }
    gf_binder_destroy(&r.binder);
    return ok;
}

bool gf_render(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
               gf_sink sink, gf_times *times, gf_error *err)
{
    gf_usage usage = {0};
    const bool ok =
        gf_render_task(context, device, &(gf_task){plan, source, .sink = sink}, &usage, err);
    gf_times_add(times, &usage.times);
    return ok;
}

bool gf_render_image(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
                     gf_view *image, gf_times *times, gf_error *err)
{
    return gf_image_alloc(image, plan->shape, err) &&
           gf_render(context, device, plan, source, (gf_sink){.image = *image}, times, err);
}

bool gf_decode_whole(gf_context *context, gf_reader *reader, gf_view *image, gf_times *times,
                     gf_error *err)
{
    const gf_file_info *info = gf_reader_info(reader);
    if (!gf_image_alloc(image, info->shape, err))
        return gf_fail_in(err, "%s", info->name);
    return gf_pass_run(&(gf_pass){context, context->cpu, {.reader = reader}, .sink.image = *image},
                       times, err);
}
