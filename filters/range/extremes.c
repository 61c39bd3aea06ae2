#include "filters/range/extremes.h"

#include "filters/range/tally.h"

bool gf_inspect_extremes(gf_inspector *image, gf_binning *extremes, gf_error *err)
{
    const gf_step step = gf_tally_step(image->shape);
    gf_plan plan = gf_plan_start(image->shape);
    gf_view rows = {0};
    const bool ok = gf_plan_add(&plan, step.kernels, step.out, NULL, 0, err) &&
                    image->run(image, &plan, &rows, err);
    gf_range_tally sum = gf_empty_tally();
    for (int y = 0; ok && y < rows.bottom; y++)
        gf_tally_merge(&sum, (const gf_range_tally *)gf_row(&rows, y));
    *extremes = sum.count
                    ? (gf_binning){GF_NEAREST_LEVEL, gf_key_value(sum.min), gf_key_value(sum.max)}
                    : (gf_binning){0};
    gf_image_free(&rows);
    gf_plan_free(&plan);
    return ok;
}

bool gf_inspect_span(gf_inspector *image, gf_binning *span, gf_error *err)
{
    gf_binning own = {0};
    const bool ok = image->shape.depth != GF_F32 || gf_inspect_extremes(image, &own, err);
    *span = gf_leaves_unit_range(own) ? own : GF_UNIT_BINNING;
    return ok;
}
