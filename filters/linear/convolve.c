#include "core/memory.h"
#include "filters/linear/kernel.h"
#include "filters/linear/linear.h"
#include "filters/op.h"
#include "filters/range/range.h"

#define MAX_WEIGHT 1e12

typedef struct factors {
    double column[GF_KERNEL_MAX_SIDE], row[GF_KERNEL_MAX_SIDE];
} factors;

static int largest_weight(const gf_weights *kernel)
{
    int largest = 0;
    for (int i = 1; i < kernel->width * kernel->height; i++)
        if (fabs(kernel->weight[i]) > fabs(kernel->weight[largest]))
            largest = i;
    return largest;
}

/* The column and the row through the largest weight, whose product is any separable kernel. */
static factors factorize(const gf_weights *kernel)
{
    const int width = kernel->width, pivot = largest_weight(kernel);
    const double *column = kernel->weight + pivot % width;
    const double *row = kernel->weight + pivot / width * width, peak = kernel->weight[pivot];
    factors f = {0};
    if (peak == 0)
        return f;

    /* Counted in its least weight, a column such as 1 4 6 4 1 stays exact, and so do its ties. */
    double unit = fabs(peak);
    for (int y = 0; y < kernel->height; y++)
        if (fabs(column[y * width]) > fabs(peak) * 1e-6)
            unit = fmin(unit, fabs(column[y * width]));
    unit = ldexp(unit, ilogb(peak / unit));

    for (int y = 0; y < kernel->height; y++)
        f.column[y] = column[y * width] / unit;
    for (int x = 0; x < width; x++)
        f.row[x] = row[x] * unit / peak;
    return f;
}

static bool plan_kernel(gf_plan *plan, const gf_weights *kernel, double offset, gf_border border,
                        gf_error *err)
{
    const gf_depth depth = plan->shape.depth;
    const factors f = factorize(kernel);
    double gain = 0, misfit = 0;
    for (int i = 0; i < kernel->width * kernel->height; i++) {
        gain += fabs(kernel->weight[i]);
        misfit += fabs(kernel->weight[i] - f.column[i / kernel->width] * f.row[i % kernel->width]);
    }
    /* The factors may miss by a sliver of a level, or by what a float's rounding would. */
    const bool separable =
        misfit <= (depth == GF_F32 ? gain * 0x1p-24 : 0.01 / gf_full_value(depth));

    gf_linear_args args = {GF_CORRELATE, separable ? kernel->height : 1, kernel->width,
                           separable ? 1 : kernel->height, .offset = offset * gf_full_value(depth)};
    args.precise = !gf_linear_float_suffices(&args, gain, depth);
    if (separable)
        return gf_plan_linear(plan, args, f.column, f.row, border, err);
    return gf_plan_linear(plan, args, &(double){1}, kernel->weight, border, err);
}

static bool divide(gf_weights *kernel, double divisor, gf_error *err)
{
    if (divisor == 0)
        return gf_fail(err, "--divisor must not be 0");
    for (int i = 0; i < kernel->width * kernel->height; i++) {
        kernel->weight[i] /= divisor;
        if (fabs(kernel->weight[i]) > MAX_WEIGHT)
            return gf_fail(err, "weight %d of row %d comes to %g, but the limit is %g either way",
                           i % kernel->width + 1, i / kernel->width + 1, kernel->weight[i],
                           MAX_WEIGHT);
    }
    return true;
}

enum { KERNEL, DIVISOR, OFFSET, BORDER };

static const gf_param params[] = {
    [KERNEL] = {"kernel", GF_PARAM_TEXT, "ROWS", "The weights, or @FILE to read them from.",
                .required = true},
    [DIVISOR] = {"divisor", GF_PARAM_NUMBER, "D", "Divides every weight.", "1", .min = -1e12,
                 .max = 1e12},
    [OFFSET] = {"offset", GF_PARAM_NUMBER, "V", "Added to the sum; 1 is white.", "0", .min = -1e6,
                .max = 1e6, .unit = GF_SAMPLE_VALUE},
    [BORDER] = GF_BORDER_PARAM,
    {0},
};

static bool plan_convolve(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const double offset = values[OFFSET].number;
    gf_weights *kernel = gf_alloc_zero(sizeof *kernel, err);
    const bool ok = kernel && gf_kernel_load(kernel, values[KERNEL].text, err) &&
                    divide(kernel, values[DIVISOR].number, err) &&
                    plan_kernel(plan, kernel, offset, (gf_border)values[BORDER].integer, err) &&
                    (!gf_offset_saturates(offset, kernel->weight, kernel->width * kernel->height) ||
                     gf_plan_large_offset(plan, "--offset", offset, err));
    free(kernel);
    return ok;
}

const gf_op gf_op_convolve = {
    .name = "convolve",
    .summary = "Apply a kernel of your own",
    .details = "Each colour sample becomes the sum of its neighbours times the weights, over D, "
               "plus V. The kernel is centred and not flipped, and its sides are odd and at most "
               "63. Weights are numbers with a decimal point, or fractions such as 1/9. Commas or "
               "blanks go between them, semicolons or line ends between rows, and # starts a "
               "comment. A kernel that is a column times a row runs as two quick passes. Alpha is "
               "copied. Within 1 level, at 16 bits too.",
    .params = params,
    .examples =
        (const char *const[]){
            "--kernel '-2,-1,0; -1,1,1; 0,1,2'",
            "--kernel '1/9,1/9,1/9; 1/9,1/9,1/9; 1/9,1/9,1/9'",
            "--kernel '0.1,-0.7,0.3; 0.9,0.2,-0.4; 0.15,0.6,-1.1' --offset 0.4",
            "--kernel '-1,0,3; -2,0,6; -4,0,12' --divisor 15 --offset -0.1",
            "--kernel 1.7",
            "--kernel '1,-2,3,4,5,-6,7' --divisor 13 --offset 0.1",
            "--kernel '1;2;3;4;-5;6;7;8;9;8;7;6;5;4;-3;2;1;2;3;4;5' --divisor 80",
            "--kernel '1,2,0,-4,5; 6,-7,8,9,1; 2,3,4,-5,6' --divisor 29",
            "--kernel '1,2,3; 4,-5,6; 7,8,9; 0,1,2; 3,4,5; -6,7,8; 9,0,1' --divisor 70",
            "--kernel '1,2,3,4,5,6,7,8,9; 0,0,-9,0,1,0,0,0,0; 2,1,2,1,2,1,2,1,2' --divisor 51",
            ("--kernel '1,2,3,4,5,6,7,8,9,8,7,6,5,4,3; 0,0,0,0,0,0,0,1,0,0,0,0,0,0,0; "
             "3,1,4,1,5,9,2,6,5,3,5,8,9,7,9' --divisor 155"),
            "--kernel '9000,-9001,0; 0.3,1,0; 0,7,-7'",
            NULL,
        },
    .plan = plan_convolve,
};
