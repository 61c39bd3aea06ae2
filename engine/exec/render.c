#include "engine/exec/render.h"

#include "core/memory.h"
#include "device/budget.h"
#include "engine/exec/bands.h"
#include "engine/exec/bind.h"
#include "engine/exec/measure.h"
#include "engine/exec/range.h"
#include "engine/exec/spill.h"

typedef struct render {
    gf_context *context;
    gf_device *device;
    const gf_plan *plan;
    gf_times *times;
} render;

/* Expensive fields vary in cost by row, and a writer's strips are too tall to share such work
 * fairly. So the field is finished first, unless it is large enough to have plenty of strips. */
static bool follows_expensive_field(const render *r, const gf_step *step)
{
    enum { EXPENSIVE_NS = 20, LARGE_PIXELS = 64 << 20 };
    return step > r->plan->steps && step[-1].in.height == 0 && step[-1].cost > EXPENSIVE_NS &&
           (int64_t)step->in.width * step->in.height <= LARGE_PIXELS;
}

static bool needs_whole_input(const render *r, const gf_step *step)
{
    /* A halo that dwarfs any thread's share of the rows would be made again by every thread. */
    enum { SMALL_HALO = 16 };
    const int share = step->in.height / gf_pool_threads(r->context->pool);
    return step->whole_input || step->adapt || follows_expensive_field(r, step) ||
           (step->halo > SMALL_HALO && step->band_rows > share);
}

/* The end of the pass that starts at step `first`; itself, if that only gathers the source. */
static int pass_end(const render *r, int first, const gf_source *source)
{
    const bool whole = !source->reader && (source->on_device || !r->device->remote);
    int end = first;
    while (end < r->plan->count &&
           (!needs_whole_input(r, &r->plan->steps[end]) || (end == first && whole)))
        end++;
    return end;
}

static size_t image_footprint(gf_shape shape)
{
    return gf_footprint(gf_stride(shape) * shape.height);
}

/* Whole images and tables get half of the budget, and bands a quarter, for two rows at least. */
static bool pass_fits(const render *r, int first, int end, gf_source source, size_t images)
{
    gf_call *calls = gf_alloc_zero((end - first) * sizeof *calls, &(gf_error){0});
    if (!calls)
        return true; /* and running it will tell of that */
    for (int i = first; i < end; i++) {
        const gf_step *step = calls[i - first].step = &r->plan->steps[i];
        images += gf_footprint(step->table_size) + image_footprint(step->with_shape);
    }
    const gf_sink sink = {.on_device = end < r->plan->count};
    const gf_pass pass = {r->context, r->device, source, sink, calls, end - first};
    const size_t band = gf_band_bytes(&pass, 1);
    free(calls);
    return images <= r->device->budget / 2 && band <= r->device->budget / 8;
}

bool gf_render_fits(gf_context *context, gf_device *device, const gf_plan *plan,
                    const gf_source *source)
{
    if (!device->budget)
        return true;
    const render r = {context, device, plan, NULL};
    gf_source input = *source;
    size_t held = 0;
    int first = 0;
    for (int end; (end = pass_end(&r, first, &input)) < plan->count; first = end) {
        const gf_shape shape = plan->steps[end].in;
        if (!pass_fits(&r, first, end, input, held + image_footprint(shape)))
            return false;
        held = image_footprint(shape);
        input = (gf_source){.image.shape = shape, .on_device = true};
    }
    return pass_fits(&r, first, plan->count, input, held);
}

static bool run_pass(const render *r, int first, int end, gf_source source, gf_sink sink,
                     gf_error *err)
{
    const int count = end - first;
    gf_step *steps = count > 0 ? &r->plan->steps[first] : NULL;
    gf_call *calls = gf_alloc_zero(count * sizeof *calls, err);
    if (!calls)
        return false;
    bool ok =
        !steps || !steps->adapt || gf_adapt(r->context, r->device, steps, source, r->times, err);
    for (int i = 0; ok && i < count; i++)
        ok = gf_bind(r->context, r->device, &steps[i], &calls[i], r->times, err);
    ok = ok &&
         gf_pass_run(&(gf_pass){r->context, r->device, source, sink, calls, count}, r->times, err);
    for (int i = 0; i < count; i++)
        gf_unbind(r->device, &calls[i]);
    free(calls);
    return ok;
}

bool gf_render_part(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
                    gf_sink sink, gf_times *times, gf_error *err)
{
    if (!gf_render_fits(context, device, plan, &source))
        return gf_spill(context, device, plan, source, sink, times, err);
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

bool gf_render(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
               gf_sink sink, gf_times *times, gf_error *err)
{
    const bool ok = gf_range_open(plan, err) &&
                    gf_render_part(context, device, plan, source, sink, times, err) &&
                    gf_range_finish(plan, err);
    gf_range_close(plan);
    return ok;
}

bool gf_render_image(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
                     gf_view *image, gf_times *times, gf_error *err)
{
    return gf_image_alloc(image, plan->shape, err) &&
           gf_render(context, device, plan, source, (gf_sink){.image = *image}, times, err);
}
