#include "filters/op.h"
#include "filters/rank/ordinal.h"

/* The median is the greatest key that at most half of the window lies below: a bit at a time. */
static uint32_t median_of(const uint32_t *keys, int count, gf_depth depth)
{
    uint32_t median = 0;
    for (uint32_t bit = 1u << (8 * gf_sample_bytes(depth) - 1); bit; bit >>= 1) {
        int below = 0;
        for (int k = 0; k < count; k++)
            below += keys[k] < (median | bit);
        median |= below <= count / 2 ? bit : 0;
    }
    return median;
}

void gf_median_ref(const gf_call *call)
{
    const gf_view *out = &call->out;
    const gf_depth depth = out->shape.depth;
    const int radius = call->step->halo;
    uint32_t *window = call->scratch;
    for (int y = out->top; y < out->bottom; y++) {
        for (int i = 0; i < gf_row_samples(out->shape); i++) {
            int count = 0;
            for (int dy = -radius; dy <= radius; dy++)
                for (int dx = -radius; dx <= radius; dx++)
                    window[count++] = gf_key_near(&call->in, i, y, dx, dy, call->step->border);
            gf_store(gf_row(out, y), i, depth,
                     gf_sample_of_key(median_of(window, count, depth), depth));
        }
    }
}

static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    (void)rows;
    const size_t size = 2 * step->halo + 1;
    if (tier != GF_TIER_CPU)
        return tier == GF_TIER_REF ? size * size * sizeof(uint32_t) : 0;
    if (gf_median_by_ordinal(step))
        return gf_ordinal_scratch(step->halo);
    return gf_median_by_histogram(step) ? (GF_MEDIAN_STRIP + size) * GF_MEDIAN_COLUMN_BYTES
                                        : size * gf_rank_pitch(step);
}

static const gf_kernels kernels = {GF_KERNELS(gf_median), .scratch = scratch};

enum { RADIUS, BORDER };

static const gf_param params[] = {
    [RADIUS] = GF_RADIUS_PARAM(GF_MEDIAN_MAX_RADIUS),
    [BORDER] = GF_BORDER_PARAM,
    {0},
};

static float cost(const gf_step *step)
{
    const float size = 2.0f * (float)step->halo + 1, bytes = (float)gf_sample_bytes(step->in.depth);
    if (step->halo <= 2)
        return bytes * (step->halo == 2 ? 0.6f : 0.25f);
    if (gf_median_by_ordinal(step))
        return 15 + 3 * bytes + 0.4f * size;
    return gf_median_by_histogram(step) ? 15 : 0.1f * size * size * bytes * bytes;
}

static bool plan_median(gf_plan *plan, const gf_value *values, gf_error *err)
{
    if (values[RADIUS].integer == 0)
        return true;
    gf_step *step = gf_plan_add(plan, &kernels, plan->shape, NULL, 0, err);
    if (!step)
        return false;
    gf_step_set_window(step, (int)values[RADIUS].integer, (gf_border)values[BORDER].integer);
    step->cost = cost(step);
    return true;
}

const gf_op gf_op_median = {
    .name = "median",
    .summary = "Remove specks with the middle value of a square window",
    .details =
        "Each channel is taken alone, alpha too. Floats sort as -0 < +0 < NaN. Radii 1 and 2 "
        "are much the fastest. Beyond them the time grows little at 8 bits, and with the "
        "radius at other depths. Exact.",
    .params = params,
    .examples = (const char *const[]){"--radius 2", "--radius 1", "--radius 3", "--radius 8", NULL},
    .plan = plan_median,
};
