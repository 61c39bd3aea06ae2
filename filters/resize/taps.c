/* Plans a resampling step, and works out the weights that all of its kernels use. */
#include <limits.h>

#include "filters/resize/taps.h"

static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    const gf_axis x = ((const gf_resize_args *)step->args)->x;
    const size_t row = GF_ROUND_UP(gf_row_samples(step->in), 4) * sizeof(float);
    if (tier == GF_TIER_REF)
        return row;
    if (tier == GF_TIER_CUDA)
        return gf_fits_gpu_tile(x, step->in) ? 0 : rows * row;
    /* A tile's sums by row and by column, and its outputs. */
    const size_t outputs = 4 * GF_RESIZE_CPU_OUTPUTS;
    return (2 * gf_cpu_tile_pitch(x, step->in) + outputs) * GF_RESIZE_CPU_ROWS * sizeof(float);
}

static gf_rows reads(const gf_step *step, gf_rows out)
{
    return gf_taps_rows(step->table, ((const gf_resize_args *)step->args)->y, out);
}

bool gf_cut_taps(gf_tile *tile, gf_axis *axis, gf_extent out, int unit, gf_extent *in,
                 gf_error *err)
{
    const gf_taps *first = gf_taps_at(tile->step.table, *axis, out.start);
    const gf_taps *last = gf_taps_at(tile->step.table, *axis, out.end - 1);
    *in = (gf_extent){first->first / unit * unit, last->first + last->count};
    axis->offset = (int)tile->table.size;
    if (!gf_buffer_append(&tile->table, first, (size_t)gf_length(out) * axis->stride, err))
        return false;
    for (int i = 0; i < gf_length(out); i++)
        ((gf_taps *)gf_taps_at(tile->table.data, *axis, i))->first -= in->start;
    return true;
}

/* Sums down a column go in runs that are anchored to rows, so tiles start where a run does. */
static bool cut_tile(gf_tile *tile, gf_error *err)
{
    gf_resize_args *args = gf_tile_own_args(tile, sizeof *args, err);
    tile->table.size = 0;
    if (!args || !gf_cut_taps(tile, &args->x, tile->out.x, 1, &tile->in.x, err) ||
        !gf_cut_taps(tile, &args->y, tile->out.y, GF_RESIZE_RUN, &tile->in.y, err))
        return false;
    tile->step.table = tile->table.data;
    tile->step.table_size = tile->table.size;
    return true;
}

static gf_step_map map(const gf_step *step)
{
    const gf_resize_args *args = step->args;
    return (gf_step_map){args->x.start, args->y.start, args->x.scale, args->y.scale,
                         .crops = gf_axis_crops(args->x, step->in.width, step->out.width) ||
                                  gf_axis_crops(args->y, step->in.height, step->out.height)};
}

static const gf_kernels resize_kernels = {GF_KERNELS(gf_resize), .scratch = scratch, .reads = reads,
                                          .tile = cut_tile, .map = map};
static const gf_kernels nearest_kernels = {GF_KERNELS(gf_nearest), .reads = reads, .tile = cut_tile,
                                           .map = map};

/* One direction of a resize. */
typedef struct mapping {
    int inputs, outputs;
    double start, scale;
    gf_resize_filter filter;
} mapping;

static mapping mapping_of(int inputs, double start, double length, int outputs,
                          gf_resize_filter filter)
{
    const bool unchanged = length == outputs && start == floor(start);
    return (mapping){inputs, outputs, start, length / outputs, unchanged ? GF_NEAREST : filter};
}

/* How far from an output's centre the filter reaches, in input pixels. */
static double support(const mapping *m)
{
    return gf_filter_radius(m->filter) * fmax(m->scale, 1);
}

GF_INLINE double response(gf_resize_filter filter, double offset)
{
    const double d = fabs(offset);
    if (filter == GF_AREA)
        return offset > -0.5 && offset <= 0.5;
    if (filter == GF_LINEAR)
        return GF_MAX(1 - d, 0);
    if (filter == GF_CUBIC) /* Catmull-Rom */
        return d < 1 ? 1 + d * d * (1.5 * d - 2.5) : d < 2 ? 0.5 * (1 - d) * (2 - d) * (2 - d) : 0;
    if (d == 0 || d >= 3)
        return d == 0;
    /* sinc(d) sinc(d/3) from one sine, since sin 3t = (3 - 4 sin t sin t) sin t. */
    const double t = M_PI / 3 * d, sine = sin(t), square = sine * sine;
    return (3 - 4 * square) * square / (3 * t * t);
}

static void fill_nearest(void *table, gf_axis axis, const mapping *m)
{
    for (int i = 0; i < m->outputs; i++) {
        gf_taps *taps = (gf_taps *)gf_taps_at(table, axis, i);
        *taps = (gf_taps){GF_MIN((int)(m->start + (i + 0.5) * m->scale), m->inputs - 1), 1};
        taps->weight[0] = 1;
    }
}

/* A batch of small files plans tens of thousands of resizes a second, so outputs go in lanes. */
enum { LANES = 16 };

typedef struct windows {
    gf_taps *taps[LANES];
    double first[LANES], count[LANES], centre[LANES], total[LANES];
} windows;

static void find_windows(windows *w, void *table, gf_axis axis, const mapping *m, int output,
                         int lanes)
{
    const double reach = support(m);
    for (int i = 0; i < lanes; i++) {
        const int at = output + i;
        const double centre = m->start + (at + 0.5) * m->scale;
        const int first = GF_CLAMP((int)(centre - reach + 0.5), 0, m->inputs - 1);
        const int end = GF_MIN((int)(centre + reach + 0.5), m->inputs);
        w->taps[i] = (gf_taps *)gf_taps_at(table, axis, at);
        *w->taps[i] = (gf_taps){first, GF_CLAMP(end - first, 1, axis.most)};
        w->first[i] = first;
        w->count[i] = w->taps[i]->count;
        w->centre[i] = centre;
        w->total[i] = 0;
    }
}

GF_INLINE void weigh(windows *w, int lanes, int most, double narrowing, gf_resize_filter filter)
{
    for (int k = 0; k < most; k++) {
        float weights[LANES];
        for (int i = 0; i < lanes; i++) {
            const double weight =
                response(filter, (w->first[i] + k - w->centre[i] + 0.5) * narrowing);
            weights[i] = (float)(k < w->count[i] ? weight : 0);
        }
        for (int i = 0; i < lanes; i++) {
            w->taps[i]->weight[k] = weights[i];
            w->total[i] += weights[i];
        }
    }
}

/* Rounds the running total rather than each weight, so that they add up to exactly 1. */
static void normalise(windows *w, int lanes, int most)
{
    const double unit = 0x1p-23;
    double sum[LANES] = {0};
    int given[LANES] = {0};
    for (int i = 0; i < lanes; i++)
        if (w->total[i] == 0) /* rounding put both ends of an area's window just outside it */
            w->total[i] = w->taps[i]->weight[0] = 1;
    for (int k = 0; k < most; k++) {
        float weights[LANES];
        for (int i = 0; i < lanes; i++)
            weights[i] = w->taps[i]->weight[k];
        for (int i = 0; i < lanes; i++) {
            sum[i] += weights[i];
            const int due = (int)(sum[i] / w->total[i] / unit + 0x1p23 + 0.5) - (1 << 23);
            weights[i] = (float)(due - given[i]) * (float)unit;
            given[i] = due;
        }
        for (int i = 0; i < lanes; i++)
            w->taps[i]->weight[k] = weights[i];
    }
}

/* Places an axis at `*size` in the table, and advances that. */
static gf_axis place_axis(const mapping *m, int64_t *size)
{
    const int most = (int)fmin(floor(2 * support(m)) + 1, m->inputs);
    const gf_axis axis = {(int)*size, (int)(sizeof(gf_taps) + most * sizeof(float)), most, m->start,
                          m->scale};
    *size += (int64_t)axis.stride * m->outputs;
    return axis;
}

static void fill_axis(void *table, gf_axis axis, const mapping *m)
{
    if (m->filter == GF_NEAREST) {
        fill_nearest(table, axis, m);
        return;
    }
    const double narrowing = 1 / fmax(m->scale, 1);
    for (int output = 0; output < m->outputs; output += LANES) {
        const int lanes = GF_MIN(m->outputs - output, LANES);
        windows w;
        find_windows(&w, table, axis, m, output, lanes);
        if (m->filter == GF_LINEAR)
            weigh(&w, lanes, axis.most, narrowing, GF_LINEAR);
        else
            weigh(&w, lanes, axis.most, narrowing, m->filter);
        normalise(&w, lanes, axis.most);
    }
}

bool gf_add_taps_table(gf_step *step, int64_t size, gf_error *err)
{
    if (size > INT_MAX)
        return gf_fail(err, "from %dx%d to %dx%d, the filter's weights would take over 2 GiB",
                       step->in.width, step->in.height, step->out.width, step->out.height);
    return gf_step_add_table(step, size, err) != NULL;
}

static float cost(const gf_step *step)
{
    const gf_resize_args *args = step->args;
    const double down = args->x.scale * (0.15 + 0.08 * args->y.scale + 0.04 * args->y.most);
    return (float)(0.3 + down + 0.04 * args->x.most);
}

bool gf_plan_resize(gf_plan *plan, gf_region region, int width, int height, gf_resize_filter filter,
                    gf_error *err)
{
    const gf_shape in = plan->shape, out = {width, height, in.layout, in.depth};
    const mapping x = mapping_of(in.width, region.x, region.width, width, filter);
    const mapping y = mapping_of(in.height, region.y, region.height, height, filter);
    const bool nearest = x.filter == GF_NEAREST && y.filter == GF_NEAREST;
    if (nearest && gf_same_shape(in, out) && !gf_has_alpha(in.layout) && x.scale * y.scale == 1)
        return true;

    int64_t size = 0;
    gf_resize_args args;
    args.x = place_axis(&x, &size);
    args.y = place_axis(&y, &size);
    gf_step *step = gf_plan_add(plan, nearest ? &nearest_kernels : &resize_kernels, out, &args,
                                sizeof args, err);
    if (!step)
        return false;
    if (!gf_add_taps_table(step, size, err))
        return false;
    fill_axis(step->table, args.x, &x);
    fill_axis(step->table, args.y, &y);
    /* Neighbouring bands both read the rows under one window, so bands must not be thin. */
    step->band_rows = nearest ? 0 : GF_RESIZE_CPU_ROWS;
    step->only_moves = nearest; /* though it clears the colour under zero alpha */
    step->cost = nearest ? 0.4f : cost(step);
    return true;
}
