#include "engine/exec/spill.h"

#include "engine/exec/measure.h"
#include "engine/exec/range.h"
#include "engine/exec/tiles.h"

typedef struct spill {
    gf_context *context;
    gf_device *device;
    gf_times *times;
    gf_step *next, *end; /* the steps to come: copies, which lose `adapt` once it is called */
    gf_source source;    /* their input */
    gf_view held;        /* that, if it is ours */
    gf_sink sink;
    bool done;
} spill;

static gf_plan first_steps(const spill *s, int count)
{
    return (gf_plan){.shape = s->next[count - 1].out, .steps = s->next, .count = count};
}

static int count_fitting(const spill *s)
{
    int count = 0;
    for (; s->next + count < s->end; count++) {
        const gf_plan part = first_steps(s, count + 1);
        if (!gf_render_fits(s->context, s->device, &part, &s->source))
            break;
    }
    return count;
}

static bool copy(const spill *s, gf_sink sink, gf_error *err)
{
    gf_device *device = s->source.on_device || sink.on_device ? s->device : s->context->cpu;
    return gf_pass_run(&(gf_pass){s->context, device, s->source, sink, NULL, 0}, s->times, err);
}

/* Takes over the image, as the input of the steps to come. */
static void hold(spill *s, gf_view image)
{
    gf_image_free(&s->held);
    s->held = image;
    s->source = (gf_source){.image = image};
}

static bool gather(spill *s, gf_error *err)
{
    if (!s->source.reader && !s->source.on_device)
        return true;
    gf_view image = {0};
    const bool ok = gf_image_alloc(&image, gf_source_shape(&s->source), err) &&
                    copy(s, (gf_sink){.image = image}, err);
    hold(s, image);
    return ok;
}

static bool run_part(spill *s, gf_device *device, int count, gf_error *err)
{
    gf_plan part = first_steps(s, count);
    s->next += count;
    s->done = s->next == s->end;
    if (s->done)
        return gf_render_part(s->context, device, &part, s->source, s->sink, s->times, err);
    gf_view image = {0};
    const bool ok = gf_image_alloc(&image, part.shape, err) &&
                    gf_render_part(s->context, device, &part, s->source, (gf_sink){.image = image},
                                   s->times, err);
    hold(s, image);
    return ok;
}

static bool run_tiles(spill *s, gf_error *err)
{
    const gf_step *step = s->next++;
    gf_view image = {0};
    const bool ok =
        (!step->check ||
         gf_range_scan_image(s->context->cpu, step, &s->source.image, s->times, err)) &&
        gf_image_alloc(&image, step->out, err) &&
        gf_run_tiles(s->context, s->device, step, &s->source.image, &image, s->times, err);
    hold(s, image);
    return ok;
}

static bool advance(spill *s, gf_error *err)
{
    const int count = count_fitting(s);
    if (count > 0)
        return run_part(s, s->device, count, err);
    if (!gf_can_tile(s->next)) /* only statistics, whose blocks have a fixed size */
        return (!s->source.on_device || gather(s, err)) && run_part(s, s->context->cpu, 1, err);
    if (!gather(s, err))
        return false;
    if (!s->next->adapt)
        return run_tiles(s, err);
    const bool ok = gf_adapt(s->context, s->device, s->next, s->source, s->times, err);
    s->next->adapt = NULL;
    return ok;
}

bool gf_spill(gf_context *context, gf_device *device, const gf_plan *plan, gf_source source,
              gf_sink sink, gf_times *times, gf_error *err)
{
    gf_step *steps = gf_alloc_zero(plan->count * sizeof *steps, err);
    if (!steps)
        return false;
    for (int i = 0; i < plan->count; i++)
        steps[i] = plan->steps[i];
    spill s = {context, device, times, steps, steps + plan->count, source, .sink = sink};
    bool ok = true;
    while (ok && s.next < s.end)
        ok = advance(&s, err);
    ok = ok && (s.done || copy(&s, sink, err));
    gf_image_free(&s.held);
    free(steps);
    return ok;
}
