#include "engine/render.h"

#include "core/memory.h"
#include "engine/bind.h"

typedef struct render {
    gf_context *context;
    gf_device *device;
    gf_times *times;
    gf_call *calls;
    int count;
} render;

/* A halo that dwarfs any thread's share of the rows would be made again by every thread. */
static bool needs_whole_input(const render *r, const gf_step *step)
{
    enum { SMALL_HALO = 16 };
    const int64_t share = step->in.height / gf_pool_threads(r->context->pool);
    return step->whole_input || (step->halo > SMALL_HALO && step->band_rows > share);
}

/* The end of the pass that starts at step `first`. It has no steps if the source must be gathered.
 */
static int pass_end(const render *r, int first, const gf_source *source)
{
    const bool whole = !source->reader && (source->on_device || !r->device->remote);
    int end = first;
    while (end < r->count && (!needs_whole_input(r, r->calls[end].step) || (end == first && whole)))
        end++;
    return end;
}

static bool run_passes(const render *r, gf_source source, gf_sink sink, gf_error *err)
{
    gf_view held = {0};
    bool ok = true, last = false;
    for (int first = 0; ok && !last;) {
        const int end = pass_end(r, first, &source);
        gf_pass pass = {r->context, r->device, source, sink, r->calls + first, end - first};
        gf_view next = {0};
        last = end == r->count;
        if (!last) {
            ok = gf_device_image_alloc(r->device, &next, r->calls[end].step->in, err);
            pass.sink = (gf_sink){.image = next, .on_device = true};
        }
        ok = ok && gf_pass_run(&pass, r->times, err);
        gf_device_image_free(r->device, &held);
        held = next;
        source = (gf_source){.image = held, .on_device = true};
        first = end;
    }
    gf_device_image_free(r->device, &held);
    return ok;
}

bool gf_render(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
               gf_sink sink, gf_times *times, gf_error *err)
{
    const render r = {context, device, times, gf_alloc_zero(plan->count * sizeof(gf_call), err),
                      plan->count};
    if (!r.calls)
        return false;
    bool ok = true;
    for (int i = 0; ok && i < r.count; i++)
        ok = gf_bind(context, device, &plan->steps[i], &r.calls[i], times, err);
    ok = ok && run_passes(&r, source, sink, err);
    for (int i = 0; i < r.count; i++)
        gf_unbind(device, &r.calls[i]);
    free(r.calls);
    return ok;
}

bool gf_render_image(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
                     gf_view *image, gf_times *times, gf_error *err)
{
    return gf_image_alloc(image, plan->shape, err) &&
           gf_render(context, device, plan, source, (gf_sink){.image = *image}, times, err);
}
