#include "filters/linear/linear.h"

#include "core/memory.h"
#include "filters/tile.h"

static size_t real_bytes(const gf_linear_args *args)
{
    return args->precise ? sizeof(double) : sizeof(float);
}

static size_t sum_row_bytes(const gf_step *step)
{
    return (size_t)gf_linear_pitch(step) * gf_channels(step->in.layout) * real_bytes(step->args);
}

int gf_linear_strip_rows(const gf_step *step)
{
    enum { STRIP_BYTES = 64 << 20, GRANULE = 8 };
    return GF_ROUND_UP((int)(STRIP_BYTES / sum_row_bytes(step)) + 1, GRANULE);
}

static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    const gf_linear_args *args = step->args;
    if (tier == GF_TIER_CUDA)
        return (GF_MIN(rows, gf_linear_strip_rows(step)) + args->grid_height) * sum_row_bytes(step);
    /* Rows of sums, a row of zeros, and pointers to input rows. */
    return (GF_MAX(args->grid_height, GF_LINEAR_CPU_ROWS) + 1) * sum_row_bytes(step) +
           (args->column_taps + GF_LINEAR_CPU_ROWS) * sizeof(void *) + GF_CACHE_LINE;
}

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    (void)err;
    gf_tile_window(tile, ((const gf_linear_args *)tile->step.args)->grid_width / 2, 1);
    return true;
}

static const gf_kernels float_kernels = {GF_KERNELS(gf_linear_float), .scratch = scratch,
                                         .tile = cut_tile};
static const gf_kernels double_kernels = {GF_KERNELS(gf_linear_double), .scratch = scratch,
                                          .tile = cut_tile};

static int taps(const gf_linear_args *args)
{
    return args->column_taps + args->grid_width * args->grid_height;
}

bool gf_linear_float_suffices(const gf_linear_args *args, double gain, gf_depth depth)
{
    /* Each tap rounds once, by at most 2^-24 of the largest sum. So do the weights themselves. */
    const double largest = gain * gf_full_value(depth) + fabs(args->offset);
    return depth == GF_F32 || (taps(args) + 3) * largest * 0x1p-24 < 0.5;
}

/* No level can show these, and without them no sum is subnormal, even scaled as in bytes.cuh. */
static double without_dust(double weight, gf_depth depth)
{
    return depth != GF_F32 && fabs(weight) < 0x1p-50 ? 0 : weight;
}

static float cost(const gf_linear_args *args, gf_shape shape)
{
    const bool weighted = gf_linear_weighted(args->mode, gf_channels(shape.layout));
    const float single = (weighted ? 0.35f : 0.1f) + 0.033f * (float)taps(args);
    return args->precise ? 2.5f * single : single;
}

bool gf_plan_linear(gf_plan *plan, gf_linear_args args, const double *column, const double *grid,
                    gf_border border, gf_error *err)
{
    const gf_depth depth = plan->shape.depth;
    args.offset = without_dust(args.offset, depth);
    gf_step *step = gf_plan_add(plan, args.precise ? &double_kernels : &float_kernels, plan->shape,
                                &args, sizeof args, err);
    if (!step || !gf_step_add_table(step, taps(&args) * real_bytes(&args), err))
        return false;
    for (int i = 0; i < taps(&args); i++) {
        const double weight = i < args.column_taps ? column[i] : grid[i - args.column_taps];
        if (args.precise)
            ((double *)step->table)[i] = without_dust(weight, depth);
        else
            ((float *)step->table)[i] = (float)without_dust(weight, depth);
    }
    gf_step_set_window(step, args.column_taps / 2 + args.grid_height / 2, border);
    step->band_rows = GF_MAX(step->band_rows, 4 * GF_LINEAR_CPU_ROWS);
    step->cost = cost(&args, step->in);
    return true;
}
