#include "engine/measure.h"

#include "engine/render.h"

bool gf_measure(gf_context *context, gf_device *device, gf_source source, gf_stats *stats,
                gf_times *times, gf_error *err)
{
    const gf_shape shape = gf_source_shape(&source);
    gf_plan plan = gf_plan_start(shape);
    gf_view partials = {0};
    *stats = (gf_stats){0};
    const bool ok = gf_plan_reduce(&plan, err) &&
                    gf_render_image(context, device, &plan, source, &partials, times, err) &&
                    gf_stats_gather(stats, shape, &partials, err);
    gf_image_free(&partials);
    gf_plan_free(&plan);
    return ok;
}

bool gf_adapt(gf_context *context, gf_device *device, gf_step *step, gf_source input,
              gf_times *times, gf_error *err)
{
    gf_stats stats;
    const bool ok = gf_measure(context, device, input, &stats, times, err);
    if (ok)
        step->adapt(step, &stats);
    gf_stats_free(&stats);
    return ok;
}
