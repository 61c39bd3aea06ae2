/* Erosion and dilation. */
#include "filters/op.h"
#include "filters/rank/rank.h"

static void extreme_row(const gf_call *call, int y)
{
    const bool greatest = ((const gf_extreme_args *)call->step->args)->greatest;
    const gf_border border = call->step->border;
    const gf_shape shape = call->in.shape;
    const int radius = call->step->halo, channels = gf_channels(shape.layout);
    const uint32_t worst = greatest ? 0 : UINT32_MAX, zero = gf_key_of(0, shape.depth);
    uint32_t *columns = call->scratch;

    for (int i = 0; i < gf_row_samples(shape); i++) {
        columns[i] = worst;
        for (int dy = -radius; dy <= radius; dy++)
            columns[i] =
                gf_extreme_key(columns[i], gf_key_near(&call->in, i, y, 0, dy, border), greatest);
    }
    for (int i = 0; i < gf_row_samples(shape); i++) {
        uint32_t key = worst;
        for (int dx = -radius; dx <= radius; dx++) {
            const int x = gf_border_index(i / channels + dx, shape.width, border);
            key =
                gf_extreme_key(key, x < 0 ? zero : columns[x * channels + i % channels], greatest);
        }
        gf_store(gf_row(&call->out, y), i, shape.depth, gf_sample_of_key(key, shape.depth));
    }
}

void gf_extreme_ref(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++)
        extreme_row(call, y);
}

static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    if (tier == GF_TIER_REF)
        return gf_row_samples(step->in) * sizeof(uint32_t);
    if (tier == GF_TIER_CPU)
        return (5 + GF_MIN(2 * step->halo, rows)) * gf_rank_pitch(step);
    const bool in_registers = step->in.depth == GF_U8 && (step->halo == 1 || step->halo == 2);
    return in_registers ? 0 : 2 * (size_t)rows * gf_rank_pitch(step);
}

static const gf_kernels kernels = {GF_KERNELS(gf_extreme), .scratch = scratch};

enum { RADIUS, BORDER };

static const gf_param params[] = {
    [RADIUS] = GF_RADIUS_PARAM(GF_EXTREME_MAX_RADIUS),
    [BORDER] = GF_BORDER_PARAM,
    {0},
};

static bool plan_extreme(gf_plan *plan, const gf_value *values, bool greatest, gf_error *err)
{
    static const float pass_cost[] = {[GF_U8] = 0.06f, [GF_U16] = 0.12f, [GF_F32] = 0.5f};
    const gf_extreme_args args = {greatest};
    gf_step *step = gf_plan_add(plan, &kernels, plan->shape, &args, sizeof args, err);
    if (!step)
        return false;
    gf_step_set_window(step, (int)values[RADIUS].integer, (gf_border)values[BORDER].integer);
    step->cost = pass_cost[step->in.depth] * (2 + log2f((float)step->halo + 1));
    return true;
}

static bool plan_erode(gf_plan *plan, const gf_value *values, gf_error *err)
{
    return plan_extreme(plan, values, false, err);
}

static bool plan_dilate(gf_plan *plan, const gf_value *values, gf_error *err)
{
    return plan_extreme(plan, values, true, err);
}

static const char *const examples[] = {"--radius 2",  "--radius 0",   "--radius 1", "--radius 5",
                                       "--radius 13", "--radius 150", NULL};

#define DETAILS                                                                                    \
    "Each channel is taken alone, alpha too. Floats sort as -0 < +0 < NaN. The time grows slowly " \
    "with the radius. Exact."

const gf_op gf_op_erode = {
    .name = "erode",
    .summary = "Take the least value in a square window",
    .details = "Dark areas grow. " DETAILS,
    .params = params,
    .examples = examples,
    .plan = plan_erode,
};

const gf_op gf_op_dilate = {
    .name = "dilate",
    .summary = "Take the greatest value in a square window",
    .details = "Bright areas grow. " DETAILS,
    .params = params,
    .examples = examples,
    .plan = plan_dilate,
};
