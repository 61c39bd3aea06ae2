/* The two operations that are made of a Gaussian: the blur, and the unsharp mask. */
#include <float.h>

#include "core/memory.h"
#include "filters/linear/linear.h"
#include "filters/op.h"

/* The sum that a kernel gets from a run of ones. */
static double rounded_total(const double *weights, int taps, bool precise)
{
    double total = 0;
    for (int i = 0; i < taps; i++)
        total = precise ? total + weights[i] : (float)total + (float)weights[i];
    return total;
}

/* Moves the last bits of the weights until that sum is exactly 1. */
static void settle(double *weights, int taps, bool precise)
{
    enum { MAX_TRIES = 200, TRIES_A_ROUND = 4 };
    for (int tries = 1; tries < MAX_TRIES; tries++) {
        const double missing = 1 - rounded_total(weights, taps, precise);
        if (missing == 0)
            return;
        weights[taps / 2] += missing;
        /* Ties that round to even can make the sum step over 1. Other weights have other ties. */
        for (int i = 0; tries % TRIES_A_ROUND == 0 && i < taps; i++)
            weights[i] *= 1 + (precise ? DBL_EPSILON : FLT_EPSILON);
    }
}

static void fill_weights(double *weights, int radius, double sigma)
{
    double total = weights[radius] = 1;
    for (int i = 1; i <= radius; i++) {
        /* Beyond 8 sigma, a weight is too small to survive planning. */
        const double distance = i / sigma;
        weights[radius - i] = weights[radius + i] =
            distance > 8 ? 0 : exp(-0.5 * distance * distance);
        total += 2 * weights[radius + i];
    }
    for (int i = 0; i <= 2 * radius; i++)
        weights[i] /= total;
}

/*
 * Sharpening may leave only half a level of alpha to divide by, which magnifies rounding by twice
 * the full level. Images without alpha follow suit, so that they still match opaque ones.
 */
static bool float_suffices(const gf_linear_args *args, gf_depth depth)
{
    const double magnified = args->amount * gf_full_value(depth) / 4;
    return gf_linear_float_suffices(args, 1 + magnified, depth);
}

static bool plan_with(gf_plan *plan, gf_linear_mode mode, double sigma, double amount,
                      gf_border border, gf_error *err)
{
    const int radius = (int)ceil(3 * sigma), taps = 2 * radius + 1;
    gf_linear_args args = {mode, taps, taps, 1, .amount = amount};
    args.precise = !float_suffices(&args, plan->shape.depth);

    double *weights = gf_alloc_zero(taps * sizeof *weights, err);
    if (!weights)
        return false;
    fill_weights(weights, radius, sigma);
    settle(weights, taps, args.precise);
    const bool ok = gf_plan_linear(plan, args, weights, weights, border, err);
    free(weights);
    return ok;
}

enum { MAX_SIGMA = 1000 };
enum { BLUR_SIGMA, BLUR_BORDER };
enum { SHARPEN_SIGMA, SHARPEN_AMOUNT, SHARPEN_BORDER };

static const gf_param gaussian_params[] = {
    [BLUR_SIGMA] = {"sigma", GF_PARAM_NUMBER, "S", "The standard deviation, in pixels.",
                    .required = true, .min = 0, .max = MAX_SIGMA},
    [BLUR_BORDER] = GF_BORDER_PARAM,
    {0},
};

static bool plan_gaussian(gf_plan *plan, const gf_value *values, gf_error *err)
{
    return plan_with(plan, GF_BLUR, values[BLUR_SIGMA].number, 0,
                     (gf_border)values[BLUR_BORDER].integer, err);
}

const gf_op gf_op_gaussian = {
    .name = "gaussian",
    .summary = "Blur with a Gaussian",
    .details = "The weights reach ceil(3*S) pixels each way and add up to 1. Colour is weighted by "
               "alpha, so hidden colour never shows, and is 0 where the result's alpha is 0. "
               "Within 1 level, at 16 bits too. The time grows with S.",
    .params = gaussian_params,
    .examples = (const char *const[]){"--sigma 2", "--sigma 0", "--sigma 0.3", "--sigma 0.6",
                                      "--sigma 1", "--sigma 1.5", "--sigma 3", "--sigma 12", NULL},
    .plan = plan_gaussian,
};

static const gf_param sharpen_params[] = {
    [SHARPEN_SIGMA] = {"sigma", GF_PARAM_NUMBER, "S", "The blur's standard deviation, in pixels.",
                       "1", .min = 0, .max = MAX_SIGMA},
    [SHARPEN_AMOUNT] = {"amount", GF_PARAM_NUMBER, "A", "How much detail to add.", "1", .min = 0,
                        .max = 100},
    [SHARPEN_BORDER] = GF_BORDER_PARAM,
    {0},
};

static bool plan_sharpen(gf_plan *plan, const gf_value *values, gf_error *err)
{
    return plan_with(plan, GF_SHARPEN, values[SHARPEN_SIGMA].number, values[SHARPEN_AMOUNT].number,
                     (gf_border)values[SHARPEN_BORDER].integer, err);
}

const gf_op gf_op_sharpen = {
    .name = "sharpen",
    .summary = "Sharpen with an unsharp mask",
    .details = "Each sample v becomes v + A*(v - blur), where the blur is that of gaussian. Alpha "
               "is sharpened too and weights the colour, which is 0 where the result's alpha is 0. "
               "Within 1 level, at 16 bits too.",
    .params = sharpen_params,
    .examples = (const char *const[]){"--sigma 1.5 --amount 2", "", "--sigma 0.3 --amount 0.7",
                                      "--sigma 4 --amount 0.5", "--amount 100", NULL},
    .plan = plan_sharpen,
};
