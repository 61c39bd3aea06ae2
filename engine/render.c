#include "engine/render.h"

#include "core/memory.h"
#include "engine/bind.h"
#include "engine/measure.h"

typedef struct render {
    gf_context *context;
    gf_device *device;
    gf_plan *plan;
    gf_times *times;
} render;

/* A dear field may be uneven too, and a writer's strips are too tall to share such work fairly.
 * So the field is finished first, unless it is large enough to have plenty of strips. */
static bool follows_dear_field(const render *r, const gf_step *step)
{
    enum { DEAR_NS = 20, LARGE_PIXELS = 64 << 20 };
    return step > r->plan->steps && step[-1].in.height == 0 && step[-1].cost > DEAR_NS &&
           (int64_t)step->in.width * step->in.height <= LARGE_PIXELS;
}

static bool needs_whole_input(const render *r, const gf_step *step)
{
    /* A halo that dwarfs any thread's share of the rows would be made again by every thread. */
    enum { SMALL_HALO = 16 };
    const int share = step->in.height / gf_pool_threads(r->context->pool);
    return step->whole_input || step->adapt || follows_dear_field(r, step) ||
           (step->halo > SMALL_HALO && step->band_rows > share);
}

/* The end of the pass that starts at step `first`. It has no steps if it only gathers the source.
 */
static int pass_end(const render *r, int first, const gf_source *source)
{
    const bool whole = !source->reader && (source->on_device || !r->device->remote);
    int end = first;
    while (end < r->plan->count &&
           (!needs_whole_input(r, &r->plan->steps[end]) || (end == first && whole)))
        end++;
    return end;
}

static bool adapt(const render *r, gf_step *step, gf_source source, gf_error *err)
{
    gf_stats stats;
    const bool ok = gf_measure(r->context, r->device, source, &stats, r->times, err);
    if (ok)
        step->adapt(step, &stats);
    gf_stats_free(&stats);
    return ok;
}

static bool run_pass(const render *r, int first, int end, gf_source source, gf_sink sink,
                     gf_error *err)
{
    const int count = end - first;
    gf_step *steps = count > 0 ? &r->plan->steps[first] : NULL;
    gf_call *calls = gf_alloc_zero(count * sizeof *calls, err);
    if (!calls)
        return false;
    bool ok = !steps || !steps->adapt || adapt(r, steps, source, err);
    for (int i = 0; ok && i < count; i++)
        ok = gf_bind(r->context, r->device, &steps[i], &calls[i], r->times, err);
    ok = ok &&
         gf_pass_run(&(gf_pass){r->context, r->device, source, sink, calls, count}, r->times, err);
    for (int i = 0; i < count; i++)
        gf_unbind(r->device, &calls[i]);
    free(calls);
    return ok;
}

bool gf_render(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
               gf_sink sink, gf_times *times, gf_error *err)
{
    const render r = {context, device, plan, times};
    gf_view held = {0};
    bool ok = true;
    int first = 0;
    for (int end; ok && (end = pass_end(&r, first, &source)) < plan->count; first = end) {
        gf_view next;
        ok = gf_device_image_alloc(device, &next, plan->steps[end].in, err) &&
             run_pass(&r, first, end, source, (gf_sink){.image = next, .on_device = true}, err);
        gf_device_image_free(device, &held);
        held = next;
        source = (gf_source){.image = held, .on_device = true};
    }
    ok = ok && run_pass(&r, first, plan->count, source, sink, err);
    gf_device_image_free(device, &held);
    return ok;
}

bool gf_render_image(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
                     gf_view *image, gf_times *times, gf_error *err)
{
    return gf_image_alloc(image, plan->shape, err) &&
           gf_render(context, device, plan, source, (gf_sink){.image = *image}, times, err);
}
