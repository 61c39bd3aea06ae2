#include "engine/exec/measure.h"

#include "engine/exec/render.h"

bool gf_measure(gf_context *context, gf_device *device, gf_source source, gf_binning binning,
                gf_stats *stats, gf_times *times, gf_error *err)
{
    const gf_shape shape = gf_source_shape(&source);
    gf_plan plan = gf_plan_start(shape);
    gf_view partials = {0};
    *stats = (gf_stats){0};
    const bool ok = gf_plan_reduce(&plan, binning, err) &&
                    gf_render_image(context, device, &plan, source, &partials, times, err) &&
                    gf_stats_gather(stats, shape, &partials, err);
    gf_image_free(&partials);
    gf_plan_free(&plan);
    return ok;
}

typedef struct image_meter {
    gf_meter meter; /* first, since adapt() gets its address */
    gf_context *context;
    gf_device *device;
    gf_source source;
    gf_times *times;
    gf_stats stats;
} image_meter;

static const gf_stats *measure_image(gf_meter *meter, gf_binning binning, gf_error *err)
{
    image_meter *m = (image_meter *)meter;
    gf_stats_free(&m->stats);
    const bool ok = gf_measure(m->context, m->device, m->source, binning, &m->stats, m->times, err);
    return ok ? &m->stats : NULL;
}

bool gf_adapt(gf_context *context, gf_device *device, gf_step *step, gf_source input,
              gf_times *times, gf_error *err)
{
    image_meter m = {{measure_image}, context, device, input, .times = times};
    const bool ok = step->adapt(step, &m.meter, err);
    gf_stats_free(&m.stats);
    return ok;
}
