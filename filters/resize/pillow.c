#include "filters/resize/pillow.h"

#include "filters/resize/taps.h"

static gf_axis axis_of(const gf_step *step)
{
    return *(const gf_axis *)step->args;
}

void gf_pillow_across_ref(const gf_call *call)
{
    const int channels = gf_channels(call->out.shape.layout);
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int i = 0; i < gf_row_samples(call->out.shape); i++) {
            const gf_taps *taps = gf_taps_at(call->table, axis_of(call->step), i / channels);
            const uint8_t *first = gf_row(&call->in, y) + taps->first * channels + i % channels;
            gf_row(&call->out, y)[i] = gf_pillow_sample(first, channels, taps);
        }
    }
}

void gf_pillow_down_ref(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const gf_taps *taps = gf_taps_at(call->table, axis_of(call->step), y);
        for (int i = 0; i < gf_row_samples(call->out.shape); i++)
            gf_row(&call->out, y)[i] =
                gf_pillow_sample(gf_row(&call->in, taps->first) + i, call->in.stride, taps);
    }
}

void gf_pillow_alpha_ref(const gf_call *call)
{
    const int channels = gf_channels(call->out.shape.layout);
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int i = 0; i < gf_row_samples(call->out.shape); i += channels)
            gf_pillow_alpha_pixel(gf_row(&call->out, y) + i, gf_row(&call->in, y) + i,
                                  *(const bool *)call->step->args, channels);
}

static bool goes_down(const gf_step *step)
{
    return step->kernels->ref == gf_pillow_down_ref;
}

static gf_rows reads(const gf_step *step, gf_rows out)
{
    return goes_down(step) ? gf_taps_rows(step->table, axis_of(step), out) : out;
}

/* A tile's samples as integers, with a row in each lane. */
static size_t across_scratch(const gf_step *step, gf_tier tier, int rows)
{
    (void)rows;
    const size_t samples = gf_cpu_tile_pitch(axis_of(step), step->in) + 4 * GF_RESIZE_CPU_OUTPUTS;
    return tier == GF_TIER_CPU ? samples * GF_PILLOW_CPU_ROWS * sizeof(int32_t) : 0;
}

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    const bool down = goes_down(&tile->step);
    gf_axis *axis = gf_tile_own_args(tile, sizeof *axis, err);
    tile->table.size = 0;
    if (!axis || !gf_cut_taps(tile, axis, down ? tile->out.y : tile->out.x, 1,
                              down ? &tile->in.y : &tile->in.x, err))
        return false;
    tile->step.table = tile->table.data;
    tile->step.table_size = tile->table.size;
    return true;
}

static gf_step_map map(const gf_step *step)
{
    const gf_axis axis = axis_of(step);
    if (goes_down(step))
        return (gf_step_map){0, axis.start, 1, axis.scale,
                             .crops = gf_axis_crops(axis, step->in.height, step->out.height)};
    return (gf_step_map){axis.start, 0, axis.scale, 1,
                         .crops = gf_axis_crops(axis, step->in.width, step->out.width)};
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

/* The same functions as in taps.c, but a last bit here can change a weight, so the operations are
 * Pillow's. */
static double response(gf_resize_filter filter, double x)
{
    const double d = fabs(x);
    if (filter == GF_AREA)
        return x > -0.5 && x <= 0.5;
    if (filter == GF_LINEAR)
        return d < 1 ? 1 - d : 0;
    if (filter == GF_CUBIC)
        return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : d < 2 ? (((d - 5) * d + 8) * d - 4) * -0.5 : 0;
    return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

/* Each weight is rounded on its own, so they need not add up to 1. */
static void fill_taps(gf_taps *taps, gf_axis axis, int i, int inputs, gf_resize_filter filter,
                      double *exact)
{
    const double centre = axis.start + (i + 0.5) * axis.scale, widening = fmax(axis.scale, 1);
    const double support = gf_filter_radius(filter) * widening, narrowing = 1 / widening;
    const int first = GF_CLAMP((int)(centre - support + 0.5), 0, inputs - 1);
    const int end = GF_MIN((int)(centre + support + 0.5), inputs);
    *taps = (gf_taps){first, GF_CLAMP(end - first, 1, axis.most)};
    double total = 0;
    for (int k = 0; k < taps->count; k++)
        total += exact[k] = response(filter, (first + k - centre + 0.5) * narrowing);
    for (int k = 0; total != 0 && k < taps->count; k++) {
        const double weight = exact[k] / total * (1 << GF_PILLOW_BITS);
        ((int32_t *)gf_pillow_weights(taps))[k] = (int32_t)(weight + (weight < 0 ? -0.5 : 0.5));
    }
}

/* Pillow finds the nearest pixels by repeated addition, whose rounding decides ties. */
static void fill_nearest(void *table, gf_axis axis, int inputs, gf_extent kept)
{
    double centre = axis.start + axis.scale * 0.5;
    for (int i = 0; i < kept.end; i++, centre += axis.scale) {
        if (i < kept.start)
            continue;
        gf_taps *taps = (gf_taps *)gf_taps_at(table, axis, i - kept.start);
        *taps = (gf_taps){GF_MIN((int)centre, inputs - 1), 1};
        *(int32_t *)gf_pillow_weights(taps) = 1 << GF_PILLOW_BITS;
    }
}

static bool fill_table(void *table, gf_axis axis, int inputs, gf_extent kept,
                       gf_resize_filter filter, gf_error *err)
{
    if (filter == GF_NEAREST) {
        fill_nearest(table, axis, inputs, kept);
        return true;
    }
    double *exact = gf_realloc(NULL, axis.most * sizeof *exact, err);
    if (!exact)
        return false;
    for (int i = kept.start; i < kept.end; i++)
        fill_taps((gf_taps *)gf_taps_at(table, axis, i - kept.start), axis, i, inputs, filter,
                  exact);
    free(exact);
    return true;
}

/* One direction of a resize. Pillow holds the ends of its box as floats. */
typedef struct pass {
    bool down;
    float start, end;
    int outputs;
    gf_extent kept;
} pass;

static bool plan_pass(gf_plan *plan, pass p, gf_resize_filter filter, gf_error *err)
{
    static const gf_kernels kernels[] = {
        {GF_KERNELS(gf_pillow_across), .scratch = across_scratch, .reads = reads, .tile = cut_tile,
         .map = map},
        {GF_KERNELS(gf_pillow_down), .reads = reads, .tile = cut_tile, .map = map},
    };
    gf_shape out = plan->shape;
    int *side = p.down ? &out.height : &out.width;
    const int inputs = *side;
    *side = gf_length(p.kept);
    if (p.outputs == inputs && *side == inputs && p.start == 0 && p.end == (float)inputs)
        return true;
    const double scale = (double)(p.end - p.start) / p.outputs;
    const int most = (int)fmin(2 * ceil(gf_filter_radius(filter) * fmax(scale, 1)) + 1, inputs);
    const gf_axis axis = {0, (int)(sizeof(gf_taps) + most * sizeof(int32_t)), most, p.start, scale};
    gf_step *step = gf_plan_add(plan, &kernels[p.down], out, &axis, sizeof axis, err);
    if (!step || !gf_add_taps_table(step, (int64_t)axis.stride * *side, err))
        return false;
    ((gf_axis *)step->args)->start += p.kept.start * scale;
    step->band_rows = p.down ? (int)fmin(4 * most / scale, 64) : GF_PILLOW_CPU_ROWS;
    step->only_moves = filter == GF_NEAREST;
    step->cost = (p.down ? 0.1f : 0.4f) + 0.06f * (float)most;
    return fill_table(step->table, axis, inputs, p.kept, filter, err);
}

/* Pillow goes down first where it shrinks an image that is very tall for its width. */
static bool plan_passes(gf_plan *plan, pass across, pass down, gf_resize_filter filter,
                        gf_error *err)
{
    const gf_shape in = plan->shape;
    const bool tall = in.height > 100 * (int64_t)in.width && down.outputs < in.height;
    return plan_pass(plan, tall ? down : across, filter, err) &&
           plan_pass(plan, tall ? across : down, filter, err);
}

static bool plan_alpha(gf_plan *plan, bool divide, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_pillow_alpha)};
    gf_step *step = gf_plan_add(plan, &kernels, plan->shape, &divide, sizeof divide, err);
    if (step)
        step->cost = 0.3f;
    return step != NULL;
}

bool gf_plan_pillow_resize(gf_plan *plan, gf_region region, int width, int height,
                           gf_resize_filter filter, gf_error *err)
{
    const gf_shape in = plan->shape;
    if (in.depth != GF_U8)
        return gf_fail(err, "--like pillow is for 8-bit images; convert --depth 8 makes one");
    if (width == in.width && height == in.height && region.width == width &&
        region.height == height)
        return true;
    const bool premultiplies = gf_has_alpha(in.layout) && filter != GF_NEAREST;
    const pass across = {
        false, (float)region.x, (float)(region.x + region.width), width, {0, width}};
    const pass down = {
        true, (float)region.y, (float)(region.y + region.height), height, {0, height}};
    return (!premultiplies || plan_alpha(plan, false, err)) &&
           plan_passes(plan, across, down, filter, err) &&
           (!premultiplies || plan_alpha(plan, true, err));
}

bool gf_plan_pillow_patch(gf_plan *plan, int width, int height, gf_patch kept,
                          gf_resize_filter filter, gf_error *err)
{
    return plan_passes(plan, (pass){false, 0, (float)plan->shape.width, width, kept.x},
                       (pass){true, 0, (float)plan->shape.height, height, kept.y}, filter, err);
}
