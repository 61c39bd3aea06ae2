#include "filters/bilateral/bilateral.h"

#include "filters/op.h"

static void filter_pixel(const gf_call *call, int x, int y)
{
    const gf_bilateral_args *args = call->step->args;
    const gf_bilateral_tap *taps = call->table;
    const gf_shape shape = call->in.shape;
    float own[4], other[4], sums[4] = {0};
    gf_bilateral_fetch(own, &call->in, x, y, call->step->border);
    for (const gf_bilateral_tap *tap = taps; tap < taps + args->taps; tap++) {
        gf_bilateral_fetch(other, &call->in, x + tap->dx, y + tap->dy, call->step->border);
        gf_bilateral_add(sums, own, other, tap->exponent, args->color_factor,
                         gf_colors(shape.layout), gf_has_alpha(shape.layout), shape.depth);
    }
    gf_bilateral_store(&call->out, &call->in, x, y, own, sums);
}

void gf_bilateral_ref(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < call->in.shape.width; x++)
            filter_pixel(call, x, y);
}

static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    const size_t margins = 2 * (size_t)step->halo;
    if (tier == GF_TIER_CUDA)
        return ((step->in.width + margins) * (rows + margins) + GF_BILATERAL_GPU_COLUMNS) *
               (gf_colors(step->in.layout) + 1) * sizeof(float);
    return (GF_BILATERAL_CPU_COLUMNS + margins) * (GF_BILATERAL_CPU_ROWS + margins) * 4 *
           sizeof(float);
}

/* From a squared distance to the Gaussian's exponent of two. */
static double exponent_factor(double sigma)
{
    return -M_LOG2E / (2 * sigma * sigma);
}

static int fill_disc(gf_bilateral_tap *taps, int radius, double sigma)
{
    int count = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            const int square = dx * dx + dy * dy;
            if (square <= radius * radius)
                taps[count++] = (gf_bilateral_tap){(int16_t)dx, (int16_t)dy,
                                                   (float)(square * exponent_factor(sigma))};
        }
    }
    return count;
}

enum { SIGMA, RANGE, BORDER };

static const gf_param params[] = {
    [SIGMA] = {"sigma", GF_PARAM_NUMBER, "S", "The standard deviation in pixels.", .required = true,
               .min = 0.1, .max = 32},
    [RANGE] = {"range", GF_PARAM_NUMBER, "R", "The standard deviation in colour; 1 is white.",
               .required = true, .min = 1e-9, .max = 1e9, .unit = GF_SAMPLE_VALUE},
    [BORDER] = GF_BORDER_PARAM,
    {0},
};

static bool plan_bilateral(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_bilateral), .scratch = scratch};
    const double sigma = values[SIGMA].number;
    const double range = values[RANGE].number * gf_full_value(plan->shape.depth);
    const int radius = (int)ceil(3 * sigma), side = 2 * radius + 1;
    gf_step *step = gf_plan_add(plan, &kernels, plan->shape, NULL, sizeof(gf_bilateral_args), err);
    if (!step || !gf_step_add_table(step, side * sizeof(gf_bilateral_tap) * side, err))
        return false;
    const int taps = fill_disc(step->table, radius, sigma);
    *(gf_bilateral_args *)step->args = (gf_bilateral_args){taps, (float)exponent_factor(range)};
    gf_step_set_window(step, radius, (gf_border)values[BORDER].integer);
    step->cost = 0.5f + (gf_colors(step->in.layout) == 1 ? 0.25f : 0.14f) * (float)taps;
    return true;
}

const gf_op gf_op_bilateral = {
    .name = "bilateral",
    .summary = "Smooth noise and keep edges",
    .details =
        "The mean of the pixels within 3 S, rounded up, each weighted by a Gaussian of its "
        "distance, another of the Euclidean distance between the two colours, and its alpha. "
        "The time grows with the square of S. Alpha is copied. Within 1 level.",
    .params = params,
    .examples = (const char *const[]){"--sigma 1.3 --range 0.15", "--sigma 0.3 --range 2%",
                                      "--sigma 2.5 --range 9", NULL},
    .plan = plan_bilateral,
};
