/*
 * The tuned CPU kernel, for the including file's GF_REAL_BITS.
 *
 * Both passes keep eight vectors of sums in registers. Columns are summed for several rows at once,
 * so that each sample that is loaded and converted serves them all.
 */
#ifndef GF_FILTERS_LINEAR_CPU_TMPL_H
#define GF_FILTERS_LINEAR_CPU_TMPL_H

#include "core/memory.h"
#include "filters/linear/lanes.h"
#include "filters/rows.h"

enum { SUMS = 8, BLOCK = SUMS * LANES, ROWS = GF_LINEAR_CPU_ROWS, ACROSS = SUMS / ROWS };

/* Short filters on bytes get loops of their own, where the arithmetic is quick enough to notice. */
enum { SHORT_TAPS = 7, SHORT_FILTERS = GF_REAL_BITS == 32 && LANES >= 8 };

/* What the loops are compiled for. */
typedef struct kind {
    gf_depth depth;
    int alpha_channels; /* 2 or 4 with alpha, else 0 */
    int taps;           /* of both passes of a short separable filter, else 0 */
} kind;

typedef struct workspace {
    const gf_call *call;
    gf_linear_args args;
    int samples, channels, short_taps;
    gf_real *columns; /* rows of column sums, each with room for the grid's reach on both sides */
    ptrdiff_t pitch;
    uint8_t *zeros;
    const uint8_t **sources; /* the input rows under the column */
} workspace;

/* A short filter's data is copied, so that no store may change it and it can stay in registers. */
GF_INLINE const void *near(void *copy, const void *data, size_t size, kind k)
{
    return k.taps ? memcpy(copy, data, size) : data;
}

GF_INLINE lanes load_terms(const uint8_t *row, ptrdiff_t i, kind k)
{
    const lanes values = load_values(row, i, k.depth);
    if (!k.alpha_channels)
        return values;
    const lanes opacity = spread_alpha(values, k.alpha_channels) * gf_opacity_scale(k.depth);
    const lanes color = values * opacity;
    return with_alpha(k.depth == GF_F32 ? only_where(opacity != 0, color) : color, opacity,
                      k.alpha_channels);
}

/* Adds one input row to output rows `first` to `last`. It is tap `*weight` of output row 0. */
GF_INLINE void add_source(lanes sums[ROWS][ACROSS], const uint8_t *source, ptrdiff_t i,
                          const gf_real *weight, int first, int last, kind k)
{
    if (!k.taps) /* or weights are passed from register to register, which is slower than loading */
        __asm__("" : "+r"(weight));
    lanes terms[ACROSS];
    UNROLLED
    for (int v = 0; v < ACROSS; v++)
        terms[v] = load_terms(source, i + v * LANES, k);
    UNROLLED
    for (int row = first; row <= last; row++) {
        UNROLLED
        for (int v = 0; v < ACROSS; v++)
            sums[row][v] = add_products(sums[row][v], splat(weight[-row]), terms[v]);
    }
}

/* `rows` is 1, or ROWS if the column has at least ROWS - 1 taps. */
GF_INLINE void sum_columns(const workspace *w, gf_real *columns, int rows, kind k)
{
    const ptrdiff_t taps = k.taps ? k.taps : w->args.column_taps;
    const ptrdiff_t samples = w->samples, pitch = w->pitch;
    gf_real few_weights[SHORT_TAPS];
    const uint8_t *few_sources[SHORT_TAPS + ROWS - 1];
    const gf_real *weights = near(few_weights, w->call->table, k.taps * sizeof *weights, k);
    const uint8_t *const *sources =
        near(few_sources, w->sources, (k.taps + rows - 1) * sizeof *sources, k);

    for (ptrdiff_t start = 0; start < samples; start += ACROSS * LANES) {
        const ptrdiff_t i = GF_MIN(start, samples - ACROSS * LANES);
        lanes sums[ROWS][ACROSS] = {0};
        UNROLLED
        for (int t = 0; t < rows - 1; t++)
            add_source(sums, sources[t], i, weights + t, 0, t, k);
        for (ptrdiff_t t = rows - 1; t < taps; t++)
            add_source(sums, sources[t], i, weights + t, 0, rows - 1, k);
        UNROLLED
        for (int t = 0; t < rows - 1; t++)
            add_source(sums, sources[taps + t], i, weights + taps + t, t + 1, rows - 1, k);
        UNROLLED
        for (int s = 0; s < rows * ACROSS; s++) {
            const lanes sum = sums[s / ACROSS][s % ACROSS];
            memcpy(columns + s / ACROSS * pitch + i + s % ACROSS * LANES, &sum, sizeof sum);
        }
    }
}

GF_INLINE void sum_some_columns(const workspace *w, gf_real *columns, int rows, kind k)
{
    if (rows == ROWS)
        sum_columns(w, columns, ROWS, k);
    else
        sum_columns(w, columns, 1, k);
}

/* gf_linear_finish() on the sums of the samples from `i`. */
GF_INLINE lanes finish(lanes sums, const uint8_t *center, ptrdiff_t i, gf_linear_mode mode,
                       gf_real amount, kind k)
{
    if (mode == GF_SHARPEN) {
        const lanes terms = load_terms(center, i, k);
        sums = add_products(terms, splat(amount), terms - sums);
    }
    if (!k.alpha_channels)
        return sums;
    if (mode == GF_CORRELATE)
        return with_alpha(sums, load_values(center, i, k.depth), k.alpha_channels);

    const lanes opacity = spread_alpha(sums, k.alpha_channels);
    const lanes alpha = opacity * gf_full_value(k.depth);
    const lanes color = k.depth == GF_F32 ? sums / opacity : sums * (1 / opacity);
    return only_where(k.depth == GF_F32 ? alpha != 0 : alpha >= 0.5f,
                      with_alpha(color, alpha, k.alpha_channels));
}

/* The column sums under the grid start at row `top` of the workspace's, and go round them. */
GF_INLINE void apply_grid(const workspace *w, int top, int y, kind k)
{
    gf_linear_args args = w->args;
    args.grid_width = k.taps ? k.taps : args.grid_width;
    args.grid_height = k.taps ? 1 : args.grid_height;
    const ptrdiff_t samples = w->samples, channels = w->channels, pitch = w->pitch;
    gf_real few_weights[SHORT_TAPS];
    const gf_real *grid = near(few_weights, (const gf_real *)w->call->table + args.column_taps,
                               k.taps * sizeof *grid, k);
    const gf_real *columns = w->columns - args.grid_width / 2 * channels;
    const uint8_t *center = gf_row(&w->call->in, y);
    uint8_t *out = gf_row(&w->call->out, y);

    /* This pass reads only the cache, which leaves memory free to fetch what comes next. */
    const int ahead = y + w->call->step->halo + ROWS;
    const uint8_t *next_in = ahead < w->call->in.bottom ? gf_row(&w->call->in, ahead) : center;
    const uint8_t *next_out = y + 1 < w->call->out.bottom ? gf_row(&w->call->out, y + 1) : out;

    for (ptrdiff_t start = 0; start < samples; start += BLOCK) {
        const ptrdiff_t i = GF_MIN(start, samples - BLOCK);
        for (int line = 0; line < BLOCK << k.depth; line += GF_CACHE_LINE) {
            __builtin_prefetch(next_in + (i << k.depth) + line, 0, 2);
            __builtin_prefetch(next_out + (i << k.depth) + line, 0, 2);
        }
        const gf_real *weight = grid;
        lanes sums[SUMS], values[SUMS];
        UNROLLED
        for (int v = 0; v < SUMS; v++)
            sums[v] = splat((gf_real)args.offset);
        for (int dy = 0, row = top; dy < args.grid_height; dy++) {
            const gf_real *from = columns + row * pitch + i;
            for (int dx = 0; dx < args.grid_width; dx++, weight++, from += channels) {
                UNROLLED
                for (int v = 0; v < SUMS; v++)
                    sums[v] = add_products(sums[v], splat(*weight), load_lanes(from + v * LANES));
            }
            row = row + 1 == args.grid_height ? 0 : row + 1;
        }
        UNROLLED
        for (int v = 0; v < SUMS; v++)
            values[v] = finish(sums[v], center, i + v * LANES, args.mode, (gf_real)args.amount, k);
        store_values(out, i, values, SUMS, k.depth);
    }
}

/* Calls `function` with a constant kind as its last argument. Float images never need doubles. */
#define WITH_ALPHA(depth, alpha, function, ...)                                                    \
    ((alpha) == 0   ? function(__VA_ARGS__, (kind){depth, 0, 0})                                   \
     : (alpha) == 2 ? function(__VA_ARGS__, (kind){depth, 2, 0})                                   \
                    : function(__VA_ARGS__, (kind){depth, 4, 0}))
#define WITH_TAPS(taps, function, ...)                                                             \
    ((taps) == 3   ? function(__VA_ARGS__, (kind){GF_U8, 0, 3})                                    \
     : (taps) == 5 ? function(__VA_ARGS__, (kind){GF_U8, 0, 5})                                    \
                   : function(__VA_ARGS__, (kind){GF_U8, 0, 7}))
#define WITH_KIND(depth, alpha, taps, ...)                                                         \
    (SHORT_FILTERS && (taps)                   ? WITH_TAPS(taps, __VA_ARGS__)                      \
     : GF_REAL_BITS == 32 && (depth) == GF_F32 ? WITH_ALPHA(GF_F32, alpha, __VA_ARGS__)            \
     : (depth) == GF_U16                       ? WITH_ALPHA(GF_U16, alpha, __VA_ARGS__)            \
                                               : WITH_ALPHA(GF_U8, alpha, __VA_ARGS__))

/* Fills `rows` of the workspace's column sums, from `slot` on, for image rows from `y` on. */
static void fill_columns(const workspace *w, int slot, int y, int rows)
{
    const gf_call *call = w->call;
    const int alpha_channels = gf_linear_weighted(w->args.mode, w->channels) ? w->channels : 0;
    gf_real *columns = w->columns + slot * w->pitch;
    for (int t = 0; t < w->args.column_taps + rows - 1; t++) {
        const uint8_t *row =
            gf_border_row(&call->in, y + t - w->args.column_taps / 2, call->step->border);
        w->sources[t] = row ? row : w->zeros;
    }
    WITH_KIND(call->in.shape.depth, alpha_channels, w->short_taps, sum_some_columns, w, columns,
              rows);
    for (int row = 0; row < rows; row++)
        gf_pad_row(columns + row * w->pitch, call->in.shape.width, w->args.grid_width / 2,
                   w->channels * sizeof *columns, call->step->border);
}

static void write_row(const workspace *w, int top, int y)
{
    WITH_KIND(w->call->in.shape.depth, w->channels % 2 ? 0 : w->channels, w->short_taps, apply_grid,
              w, top, y);
}

static workspace lay_out(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    const gf_linear_args *args = call->step->args;
    workspace w = {call, *args, gf_row_samples(shape), .channels = gf_channels(shape.layout)};
    w.pitch = gf_linear_pitch(call->step) * w.channels;
    if (shape.depth == GF_U8 && !gf_has_alpha(shape.layout) && args->column_taps > 1 &&
        args->column_taps == args->grid_width && args->column_taps <= SHORT_TAPS)
        w.short_taps = args->column_taps;

    gf_real *scratch = call->scratch, *end = scratch + GF_MAX(args->grid_height, ROWS) * w.pitch;
    w.columns = scratch + GF_ROUND_UP(args->grid_width / 2 * w.channels, LANES);
    w.zeros = (uint8_t *)end;
    w.sources = (const uint8_t **)(end + w.pitch);
    if (call->step->border == GF_CONSTANT)
        memset(w.zeros, 0, gf_row_bytes(shape));
    return w;
}

/* `narrow` takes images whose rows are shorter than a block. */
static void linear_cpu(const gf_call *call, gf_kernel *narrow)
{
    if (gf_row_samples(call->in.shape) < BLOCK) {
        narrow(call);
        return;
    }
    const workspace w = lay_out(call);
    const int top = call->out.top, bottom = call->out.bottom, height = w.args.grid_height;
    if (w.args.column_taps == 1) {
        for (int k = 0; k < bottom - top + height - 1; k++) {
            fill_columns(&w, k % height, top + k - height / 2, 1);
            if (k >= height - 1)
                write_row(&w, (k + 1) % height, top + k - (height - 1));
        }
        return;
    }
    for (int y = top; y < bottom;) {
        const int rows = bottom - y >= ROWS ? ROWS : 1;
        fill_columns(&w, 0, y, rows);
        for (int row = 0; row < rows; row++)
            write_row(&w, row, y++);
    }
}

#endif
