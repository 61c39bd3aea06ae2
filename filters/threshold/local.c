#include "filters/threshold/local.h"

#include "filters/range/range.h"

void gf_local_threshold_ref(const gf_call *call)
{
    const gf_local_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    double *columns = call->scratch;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int i = 0; i < gf_row_samples(shape); i++)
            columns[i] = gf_local_column(&call->in, i, y, args->radius, shape.depth);
        for (int i = 0; i < gf_row_samples(shape); i++)
            gf_store(gf_row(&call->out, y), i, shape.depth,
                     gf_local_sample(gf_row(&call->in, y), columns, i, shape, *args));
    }
}

static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    const size_t pixel = gf_channels(step->in.layout) * sizeof(double);
    if (tier == GF_TIER_CUDA)
        return step->in.depth == GF_F32 ? pixel * step->in.width * rows : 0;
    return 2 * pixel * (step->in.width + 2 * step->halo + 1); /* two padded rows of sums */
}

bool gf_plan_local_threshold(gf_plan *plan, int radius, double offset, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_local_threshold), .scratch = scratch};
    const gf_depth depth = plan->shape.depth;
    if (depth != GF_F32 && fabs(offset) > 1)
        return gf_plan_large_offset(plan, "--offset", offset, err);

    /* A decimal offset that means a whole margin, as 0.2 does, must not round up to the next. */
    const int area = (2 * radius + 1) * (2 * radius + 1);
    const double margin = offset * gf_full_value(depth) * area;
    const gf_local_args args = {radius, area, margin, (int64_t)ceil(margin - fabs(margin) * 1e-15)};
    gf_step *step = gf_plan_add(plan, &kernels, plan->shape, &args, sizeof args, err);
    if (!step)
        return false;
    gf_step_set_window(step, radius, GF_REPLICATE);
    step->cost = depth == GF_F32 ? 0.5f + 0.4f * (float)radius : depth == GF_U16 ? 1.2f : 0.6f;
    plan->scale = GF_UNIT_SCALE;
    return true;
}
