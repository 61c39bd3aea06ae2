/*
 * Down the columns, tall windows use van Herk's method: the windows of a block of rows all contain
 * one row, so each is a suffix that ends there and a prefix of what follows. Along the row, each
 * pass makes the extremes of spans up to five times as long as the last pass's.
 */
#include "filters/rank/rank.h"
#include "filters/rows.h"

enum { MOST_INPUTS = 5 };

typedef struct workspace {
    const gf_call *call;
    uint8_t *columns, *spare; /* each with room for its borders */
    uint8_t *prefix, *zeros;
} workspace;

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
#pragma GCC ivdep /* `to` is one of the inputs, or apart from them all */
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

/* The extreme of 2, 3 or 5 rows of `pixels`. */
static void combine(const gf_step *step, uint8_t *to, const uint8_t *const *from, int count,
                    int pixels)
{
    const int samples = pixels * gf_channels(step->in.layout);
    if (((const gf_extreme_args *)step->args)->greatest)
        GF_WITH_DEPTH(step->in.depth, combine_depth, to, from, samples, count, true);
    else
        GF_WITH_DEPTH(step->in.depth, combine_depth, to, from, samples, count, false);
}

static void combine_two(const workspace *w, uint8_t *to, const uint8_t *a, const uint8_t *b)
{
    combine(w->call->step, to, (const uint8_t *[]){a, b}, 2, w->call->in.shape.width);
}

static const uint8_t *input_row(const workspace *w, int y)
{
    const uint8_t *row = gf_border_row(&w->call->in, y, w->call->step->border);
    return row ? row : w->zeros;
}

/* Makes output row `y` from the extremes of its columns. */
static void along(const workspace *w, int y)
{
    const gf_step *step = w->call->step;
    const int size = 2 * step->halo + 1, bytes = gf_pixel_bytes(step->in);
    gf_pad_row(w->columns, step->in.width, step->halo, bytes, step->border);

    uint8_t *from = w->columns - step->halo * bytes, *other = w->spare;
    for (int span = 1; span < size;) {
        const int count = size <= 3 * span ? 3 : MOST_INPUTS, next = GF_MIN(count * span, size);
        const uint8_t *parts[MOST_INPUTS];
        for (int k = 0; k < count; k++)
            parts[k] = from + GF_MIN(k * span, next - span) * bytes;
        uint8_t *to = next == size ? gf_row(&w->call->out, y) : other;
        combine(step, to, parts, count, step->in.width + size - next);
        other = from;
        from = to;
        span = next;
    }
}

/* The extreme of a short window's lines, from pixel `x` to `end`. */
static void combine_part(const gf_step *step, uint8_t *to, const uint8_t *const *lines, int x,
                         int end)
{
    const int offset = x * gf_pixel_bytes(step->in), count = step->halo == 2 ? 5 : 3;
    const uint8_t *from[MOST_INPUTS];
    for (int k = 0; k < count; k++)
        from[k] = lines[k] + offset;
    combine(step, to + offset, from, count, GF_MIN(end, step->in.width) - x);
}

/* Memory sets the pace here, so the two directions take turns and reading overlaps writing. */
static void short_window(const workspace *w, int y)
{
    enum { STRETCH = 256 };
    const gf_step *step = w->call->step;
    const int radius = step->halo, width = step->in.width, bytes = gf_pixel_bytes(step->in);
    const uint8_t *rows[MOST_INPUTS], *columns[MOST_INPUTS];
    for (int k = 0; k < MOST_INPUTS; k++) {
        rows[k] = input_row(w, y + GF_MIN(k - radius, radius));
        columns[k] = w->columns + GF_MIN(k - radius, radius) * bytes;
    }
    combine_part(step, w->columns, rows, 0, STRETCH);
    combine_part(step, w->columns, rows, GF_MAX(width - radius - 1, 0), width);
    gf_pad_row(w->columns, width, radius, bytes, step->border);
    for (int x = 0; x < width; x += STRETCH) {
        if (x + STRETCH < width)
            combine_part(step, w->columns, rows, x + STRETCH, x + 2 * STRETCH);
        combine_part(step, gf_row(&w->call->out, y), columns, x, x + STRETCH);
    }
}

/* At most a window's height of rows. Each output row holds its suffix until it is made. */
static void block_of_windows(const workspace *w, int top, int bottom)
{
    const gf_view *out = &w->call->out;
    const int radius = w->call->step->halo;
    const uint8_t *suffix = input_row(w, top + radius), *prefix = suffix;
    for (int y = top + 2 * radius; y >= top; y--) {
        uint8_t *to = gf_row(out, GF_MIN(y, bottom - 1));
        combine_two(w, to, suffix, input_row(w, y - radius));
        suffix = to;
    }
    for (int y = top; y < bottom; y++) {
        combine_two(w, w->prefix, prefix, input_row(w, y + radius));
        prefix = w->prefix;
        combine_two(w, w->columns, prefix, gf_row(out, y));
        along(w, y);
    }
}

void GF_ISA_NAME(gf_extreme_cpu)(const gf_call *call)
{
    const size_t pitch = gf_rank_pitch(call->step);
    const int size = 2 * call->step->halo + 1, bottom = call->out.bottom;
    uint8_t *scratch = call->scratch;
    const workspace w = {call, scratch + gf_rank_margin(call->step), scratch + pitch,
                         scratch + 2 * pitch, scratch + 3 * pitch};
    if (call->step->border == GF_CONSTANT)
        memset(w.zeros, 0, pitch);

    if (size <= MOST_INPUTS)
        for (int y = call->out.top; y < bottom; y++)
            short_window(&w, y);
    else
        for (int y = call->out.top; y < bottom; y += size)
            block_of_windows(&w, y, GF_MIN(y + size, bottom));
}
