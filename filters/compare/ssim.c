#include "filters/compare/ssim.h"

#include "filters/compare/metric.h"

static gf_moments column_at(const gf_call *call, int x, int y)
{
    const gf_ssim_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    gf_moments column = {0};
    for (int k = 0; k < GF_SSIM_TAPS; k++) {
        const int v = gf_border_index(y + k - GF_SSIM_RADIUS, shape.height, GF_REPLICATE);
        gf_moments_add(&column, args->weights[k],
                       gf_moments_at(gf_row(&call->in, v), gf_row(&call->with, v),
                                     gf_border_index(x, shape.width, GF_REPLICATE),
                                     gf_storage_of(shape)));
    }
    return column;
}

void gf_ssim_ref(const gf_call *call)
{
    const gf_ssim_args *args = call->step->args;
    const int width = call->in.shape.width;
    gf_moments *columns = call->scratch;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int i = 0; i < width + 2 * GF_SSIM_RADIUS; i++)
            columns[i] = column_at(call, i - GF_SSIM_RADIUS, y);
        for (int x = 0; x < width; x++) {
            gf_moments window = {0};
            for (int k = 0; k < GF_SSIM_TAPS; k++)
                gf_moments_add(&window, args->weights[k], columns[x + k]);
            ((float *)gf_row(&call->out, y))[x] = gf_ssim_of(window);
        }
    }
}

/* Padded rows of floats: four for the columns' moments, and two for each row of a window. */
static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    (void)rows;
    const size_t row = (step->in.width + 2 * GF_SSIM_RADIUS) * sizeof(float);
    return tier == GF_TIER_CUDA ? 0 : (4 + 2 * GF_SSIM_TAPS) * row;
}

bool gf_plan_ssim(gf_plan *plan, const gf_view *b, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_ssim), .scratch = scratch};
    /* A Gaussian of sigma 1.5, normalised. */
    static const gf_ssim_args args = {{0.00102838008f, 0.00759875814f, 0.0360007721f, 0.10936069f,
                                       0.213005538f, 0.266011725f, 0.213005538f, 0.10936069f,
                                       0.0360007721f, 0.00759875814f, 0.00102838008f}};
    const gf_shape out = {b->shape.width, b->shape.height, GF_GRAY, GF_F32};
    gf_step *step = gf_plan_pair(plan, b, &kernels, out, &args, sizeof args, err);
    if (!step)
        return false;
    gf_step_set_window(step, GF_SSIM_RADIUS, GF_REPLICATE);
    step->cost = b->shape.depth == GF_U8 ? 10.0f : 20.0f;
    return true;
}
