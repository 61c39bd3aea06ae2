/*
 * Down the columns, tall windows use van Herk's method: the windows of a block of rows all cross
 * one line, so each is a suffix of the rows above it and a prefix of those below. Along the row,
 * each pass makes the extremes of spans up to five times as long as the last pass's.
 */
#include "filters/rank/rank.h"
#include "filters/rows.h"

enum { MOST_INPUTS = 5 };

/* Narrow samples must be compared in their own type, or the vectors would be of 32-bit lanes. */
GF_INLINE uint32_t extreme(uint32_t a, uint32_t b, bool greatest, gf_depth depth)
{
    if (depth == GF_U8)
        return greatest ? GF_MAX((uint8_t)a, (uint8_t)b) : GF_MIN((uint8_t)a, (uint8_t)b);
    if (depth == GF_U16)
        return greatest ? GF_MAX((uint16_t)a, (uint16_t)b) : GF_MIN((uint16_t)a, (uint16_t)b);
    return gf_extreme_key(a, b, greatest);
}

GF_INLINE void combine_as(uint8_t *to, const uint8_t *const *inputs, int samples, int count,
                          bool greatest, gf_depth depth)
{
    const uint8_t *from[MOST_INPUTS];
    for (int k = 0; k < count; k++)
        from[k] = inputs[k];
#ifndef __clang__
#pragma GCC ivdep /* `to` is one of the inputs, or apart from them all */
#endif
    for (int i = 0; i < samples; i++) {
        uint32_t key = gf_key_of(gf_load(from[0], i, depth), depth);
        for (int k = 1; k < count; k++)
            key = extreme(key, gf_key_of(gf_load(from[k], i, depth), depth), greatest, depth);
        gf_store(to, i, depth, gf_sample_of_key(key, depth));
    }
}

GF_INLINE void combine_depth(uint8_t *to, const uint8_t *const *from, int samples, int count,
                             bool greatest, gf_depth depth)
{
    if (count == 2)
        combine_as(to, from, samples, 2, greatest, depth);
    else if (count == 3)
        combine_as(to, from, samples, 3, greatest, depth);
    else
        combine_as(to, from, samples, MOST_INPUTS, greatest, depth);
}

/* The extreme of 2, 3 or 5 lines, from pixel `x` to `end`. */
static void combine(const gf_step *step, uint8_t *to, const uint8_t *const *lines, int count, int x,
                    int end)
{
    const int offset = x * gf_pixel_bytes(step->in);
    const int samples = (end - x) * gf_channels(step->in.layout);
    const uint8_t *from[MOST_INPUTS];
    for (int k = 0; k < MOST_INPUTS; k++)
        from[k] = lines[GF_MIN(k, count - 1)] + offset;
    if (((const gf_extreme_args *)step->args)->greatest)
        GF_WITH_DEPTH(step->in.depth, combine_depth, to + offset, from, samples, count, true);
    else
        GF_WITH_DEPTH(step->in.depth, combine_depth, to + offset, from, samples, count, false);
}

typedef struct workspace {
    const gf_call *call;
    int size;
    size_t pitch;
    uint8_t *columns; /* with room for its borders */
    uint8_t *spare[2], *zeros, *prefix, *suffixes;

    /* An output row's columns are the extreme of these lines. */
    const uint8_t *lines[MOST_INPUTS];
    const uint8_t *growth[2]; /* if set, the prefix first becomes the extreme of these */
} workspace;

static const uint8_t *input_row(const workspace *w, int y)
{
    const uint8_t *row = gf_border_row(&w->call->in, y, w->call->step->border);
    return row ? row : w->zeros;
}

/* Doing some pixels twice is harmless. */
static void down(const workspace *w, int x, int end)
{
    const gf_step *step = w->call->step;
    if (w->growth[0])
        combine(step, w->prefix, w->growth, 2, x, end);
    combine(step, w->columns, w->lines, w->growth[0] ? 2 : GF_MAX(w->size, 2), x, end);
}

static void along(const workspace *w, uint8_t *out, int x, int pixels)
{
    const gf_step *step = w->call->step;
    const int size = w->size, bytes = gf_pixel_bytes(step->in);
    const uint8_t *from = w->columns + (x - step->halo) * bytes;
    for (int span = 1, pass = 0; pass == 0 || span < size; pass++) {
        const int count = size <= 3 * span ? 3 : MOST_INPUTS, next = GF_MIN(count * span, size);
        const uint8_t *parts[MOST_INPUTS];
        for (int k = 0; k < count; k++)
            parts[k] = from + GF_MIN(k * span, next - span) * bytes;
        uint8_t *to = next == size ? out + x * bytes : w->spare[pass % 2];
        /* A little too much, in whole vectors, is quicker than the exact amount. */
        combine(step, to, parts, count, 0,
                next == size
                    ? pixels
                    : GF_ROUND_UP(pixels + size - next, 64 / gf_sample_bytes(step->in.depth)));
        from = to;
        span = next;
    }
}

/* Memory sets the pace, so the two directions take turns and reading overlaps writing. */
static void make_row(const workspace *w, int y)
{
    const gf_step *step = w->call->step;
    const int width = step->in.width, stretch = GF_ROUND_UP(8 * w->size, 512);
    const int bytes = gf_pixel_bytes(step->in);
    const uint8_t *newest = input_row(w, y + step->halo);
    uint8_t *out = gf_row(&w->call->out, y);
    down(w, 0, GF_MIN(stretch, width));
    if (width > stretch)
        down(w, width - step->halo - 1, width);
    gf_pad_row(w->columns, width, step->halo, bytes, step->border);
    for (int x = 0; x < width; x += stretch) {
        gf_prefetch(out + (x + stretch) * bytes, stretch * bytes);
        if (x + stretch < width)
            down(w, x + stretch, GF_MIN(x + 2 * stretch, width));
        gf_prefetch(newest + (x + 2 * stretch) * bytes, stretch * bytes);
        along(w, out, x, GF_MIN(stretch, width - x));
    }
}

static void short_windows(workspace *w)
{
    const int radius = w->size / 2;
    for (int y = w->call->out.top; y < w->call->out.bottom; y++) {
        for (int k = 0; k < MOST_INPUTS; k++)
            w->lines[k] = input_row(w, y + GF_MIN(k - radius, radius));
        make_row(w, y);
    }
}

/* Fewer rows than a window's height. Their suffixes end just above the first window's last row. */
static void block_of_windows(workspace *w, int top, int bottom)
{
    const gf_step *step = w->call->step;
    const int radius = w->size / 2;
    const uint8_t *suffix = input_row(w, top + radius - 1);
    for (int y = top + 2 * radius - 1; y >= top; y--) {
        uint8_t *to = w->suffixes + (GF_MIN(y, bottom - 1) - top) * w->pitch;
        combine(step, to, (const uint8_t *[]){suffix, input_row(w, y - radius)}, 2, 0,
                step->in.width);
        suffix = to;
    }
    for (int y = top; y < bottom; y++) {
        w->growth[1] = input_row(w, y + radius);
        w->growth[0] = y == top ? w->growth[1] : w->prefix;
        w->lines[0] = w->prefix;
        w->lines[1] = w->suffixes + (y - top) * w->pitch;
        make_row(w, y);
    }
}

void GF_ISA_NAME(gf_extreme_cpu)(const gf_call *call)
{
    const size_t pitch = gf_rank_pitch(call->step);
    const int size = 2 * call->step->halo + 1, bottom = call->out.bottom;
    uint8_t *rows = call->scratch;
    workspace w = {call,
                   size,
                   pitch,
                   .columns = rows + gf_rank_margin(call->step),
                   .spare = {rows + pitch, rows + 2 * pitch},
                   .zeros = rows + 3 * pitch,
                   .prefix = rows + 4 * pitch,
                   .suffixes = rows + 5 * pitch};
    if (call->step->border == GF_CONSTANT)
        memset(w.zeros, 0, pitch);

    if (size <= MOST_INPUTS)
        short_windows(&w);
    else
        for (int y = call->out.top; y < bottom; y += size - 1)
            block_of_windows(&w, y, GF_MIN(y + size - 1, bottom));
}
