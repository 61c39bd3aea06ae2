#include "engine/exec/measure.h"

#include "engine/exec/render.h"

typedef struct inspection {
    gf_inspector inspector;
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

bool gf_measure(gf_context *context, gf_device *device, gf_source source, gf_binning binning,
                gf_stats *stats, gf_times *times, gf_error *err)
{
    inspection i = {{inspect, .shape = gf_source_shape(&source)}, context, device, source, times};
    const bool ok = gf_inspect_stats(&i.inspector, binning, err);
    *stats = i.inspector.stats;
    return ok;
}

bool gf_adapt(gf_context *context, gf_device *device, gf_step *step, gf_source input,
              gf_times *times, gf_error *err)
{
    inspection i = {{inspect, .shape = step->in}, context, device, input, times};
    const bool ok = step->adapt(step, &i.inspector, err);
    gf_stats_free(&i.inspector.stats);
    return ok;
}
