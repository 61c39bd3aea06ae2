#include "filters/box/box.h"

#include "core/memory.h"
#include "filters/op.h"
#include "filters/tile.h"

static void integer_row(const gf_call *call, int y)
{
    const gf_box_args *args = call->step->args;
    const gf_border border = call->step->border;
    const gf_shape shape = call->in.shape;
    const int channels = gf_channels(shape.layout), samples = gf_row_samples(shape);
    uint64_t *columns = memset(call->scratch, 0, samples * sizeof *columns);

    for (int dy = -args->radius; dy <= args->radius; dy++) {
        const uint8_t *row = gf_border_row(&call->in, y + dy, border);
        for (int i = 0; row && i < samples; i++)
            columns[i] += gf_box_term(row, i, gf_box_weight_index(i, channels), shape.depth);
    }
    for (int x = 0; x < shape.width; x++) {
        uint64_t sum[4] = {0};
        for (int dx = -args->radius; dx <= args->radius; dx++) {
            const int source = gf_border_index(x + dx, shape.width, border);
            for (int c = 0; source >= 0 && c < channels; c++)
                sum[c] += columns[source * channels + c];
        }
        for (int c = 0; c < channels; c++)
            gf_store(gf_row(&call->out, y), x * channels + c, shape.depth,
                     gf_box_weight_index(c, channels) < 0
                         ? gf_box_mean(sum[c], args->area)
                         : gf_box_weighted_mean(sum[c], sum[channels - 1], args->area));
    }
}

static void float_row(const gf_call *call, int y)
{
    const gf_box_args *args = call->step->args;
    const gf_border border = call->step->border;
    const int samples = gf_row_samples(call->in.shape);
    float *columns = call->scratch;

    for (int i = 0; i < samples; i++)
        columns[i] = gf_box_float_column(&call->in, i, y, args->radius, border);
    for (int i = 0; i < samples; i++)
        gf_store(gf_row(&call->out, y), i, GF_F32,
                 gf_box_float_sample(columns, i, call->in.shape, *args, border));
}

void gf_box_ref(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++)
        (call->in.shape.depth == GF_F32 ? float_row : integer_row)(call, y);
}

static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    if (tier == GF_TIER_CUDA && step->in.depth == GF_F32)
        return rows * GF_ROUND_UP(gf_row_bytes(step->in), GF_GPU_ALIGN);
    if (tier == GF_TIER_CUDA) {
        /* The fringes of running.cu: two margins of up to radius + 16 pixels, and a thread's 16. */
        const size_t read = step->whole_input ? step->in.height : rows + 2 * step->halo;
        return read * (2 * GF_MIN(step->halo, GF_BOX_NARROW_RADIUS) + 48) *
               gf_pixel_bytes(step->in);
    }
    /* Two padded rows of 64-bit sums, or four of floats, and a row of zeros. */
    const size_t padded = step->in.width + 2 * step->halo + 1 + GF_CACHE_LINE;
    const bool in_fours = step->in.depth == GF_F32 && step->in.layout == GF_GRAY;
    return 2 * padded * (in_fours ? 4 : gf_channels(step->in.layout)) * sizeof(uint64_t) +
           gf_row_bytes(step->in);
}

/* Moves a start back until the window around it starts a block. */
static void align_to_block(gf_extent *out, int radius)
{
    out->start -= (out->start + radius + 1) % (2 * radius + 1);
}

/* A tile's blocks of float sums must be the image's. */
static bool cut_tile(gf_tile *tile, gf_error *err)
{
    (void)err;
    const int radius = tile->step.halo;
    if (tile->step.in.depth == GF_F32 && radius > GF_BOX_DIRECT_RADIUS) {
        align_to_block(&tile->out.x, radius);
        align_to_block(&tile->out.y, radius);
    }
    gf_tile_window(tile, radius, 1);
    return true;
}

static const gf_kernels kernels = {GF_KERNELS(gf_box), .scratch = scratch, .tile = cut_tile};

enum { RADIUS, BORDER };

static const gf_param params[] = {
    [RADIUS] = GF_RADIUS_PARAM(GF_BOX_MAX_RADIUS),
    [BORDER] = GF_BORDER_PARAM,
    {0},
};

static float cost(gf_shape shape, int radius)
{
    if (shape.depth == GF_F32)
        return 0.4f + 0.25f * (float)GF_MIN(radius, 3);
    if (shape.depth == GF_U16)
        return 1.4f;
    return radius <= 2 ? 0.25f : 0.6f;
}

static bool plan_box(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const int radius = (int)values[RADIUS].integer;
    const gf_box_args args = {radius, (2 * radius + 1) * (2 * radius + 1)};
    gf_step *step = gf_plan_add(plan, &kernels, plan->shape, &args, sizeof args, err);
    if (!step)
        return false;
    gf_step_set_window(step, radius, (gf_border)values[BORDER].integer);
    if (step->in.depth == GF_F32) /* a band that cuts a block sums it twice */
        step->band_rows = 2 * (2 * radius + 1);
    step->cost = cost(step->in, radius);
    return true;
}

const gf_op gf_op_box = {
    .name = "box",
    .summary = "Blur with the mean of a square window",
    .details = "Colour is weighted by alpha, so hidden colour never shows. The time does not grow "
               "with the radius. Exact for 8 and 16 bits.",
    .params = params,
    .examples =
        (const char *const[]){"--radius 4", "--radius 0", "--radius 1", "--radius 2", "--radius 25",
                              "--radius 127", "--radius 128", "--radius 1000", NULL},
    .plan = plan_box,
};
