#include "core/unroll.h"
#include "filters/resize/pillow.h"

enum { ROWS = GF_PILLOW_CPU_ROWS, STRIP = 64 };

/* A pass across has a row in each lane, and so is the same loop for every layout. */
typedef int32_t lanes __attribute__((vector_size(4 * ROWS), may_alias));

/* Four samples of each row at a time. */
static void load_columns(lanes *restrict columns, const uint8_t *const *rows, int first, int count)
{
    int i = 0;
    for (; i + 4 <= count; i += 4) {
        int32_t w[ROWS];
        GF_UNROLL(8)
        for (int r = 0; r < ROWS; r++)
            memcpy(&w[r], rows[r] + first + i, 4);
        const lanes words = {w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]};
        GF_UNROLL(4)
        for (int k = 0; k < 4; k++)
            columns[i + k] = words >> 8 * k & 255;
    }
    for (; i < count; i++)
        for (int r = 0; r < ROWS; r++)
            columns[i][r] = rows[r][first + i];
}

static void store_columns(uint8_t *const *rows, int first, const lanes *columns, int count)
{
    int i = 0;
    for (; i + 4 <= count; i += 4) {
        int32_t w[ROWS];
#pragma GCC unroll 1 /* or it is unrolled before it can be vectorised */
        for (int r = 0; r < ROWS; r++) {
            const int32_t *sums = (const int32_t *)(columns + i) + r;
            w[r] = (int32_t)(gf_pillow_level(sums[0]) | gf_pillow_level(sums[ROWS]) << 8 |
                             gf_pillow_level(sums[2 * ROWS]) << 16 |
                             (uint32_t)gf_pillow_level(sums[3 * ROWS]) << 24);
        }
        GF_UNROLL(8)
        for (int r = 0; r < ROWS; r++)
            memcpy(rows[r] + first + i, &w[r], 4);
    }
    for (; i < count; i++)
        for (int r = 0; r < ROWS; r++)
            rows[r][first + i] = (uint8_t)gf_pillow_level(columns[i][r]);
}

/* `columns` starts at the first tap of output `left`. */
GF_INLINE void sum_across(lanes *restrict sums, const lanes *columns, const gf_call *call, int left,
                          int right, int channels)
{
    const gf_axis axis = *(const gf_axis *)call->step->args;
    const void *table = call->table;
    const int first = gf_taps_at(table, axis, left)->first;
    for (int x = left; x < right; x++, sums += channels) {
        const gf_taps *taps = gf_taps_at(table, axis, x);
        const lanes *column = columns + (taps->first - first) * channels;
        lanes sum[4];
        for (int c = 0; c < channels; c++)
            sum[c] = (lanes){0} + (int)GF_PILLOW_HALF;
        for (int k = 0; k < taps->count; k++, column += channels)
            for (int c = 0; c < channels; c++)
                sum[c] += column[c] * gf_pillow_weights(taps)[k];
        for (int c = 0; c < channels; c++)
            sums[c] = sum[c];
    }
}

void GF_ISA_NAME(gf_pillow_across_cpu)(const gf_call *call)
{
    const gf_axis axis = *(const gf_axis *)call->step->args;
    const gf_view *in = &call->in, *out = &call->out;
    const int channels = gf_channels(out->shape.layout);
    const int across =
        gf_tile_outputs(axis, gf_cpu_tile_pixels(axis, in->shape), GF_RESIZE_CPU_OUTPUTS);
    lanes *sums = call->scratch, *columns = sums + 4 * GF_RESIZE_CPU_OUTPUTS;
    for (int top = out->top; top < out->bottom; top += ROWS) {
        const uint8_t *from[ROWS];
        uint8_t *to[ROWS];
        for (int r = 0; r < ROWS; r++) { /* spare lanes repeat the last row */
            from[r] = gf_row(in, GF_MIN(top + r, out->bottom - 1));
            to[r] = gf_row(out, GF_MIN(top + r, out->bottom - 1));
        }
        for (int left = 0; left < out->shape.width; left += across) {
            const int right = GF_MIN(left + across, out->shape.width);
            const gf_taps *last = gf_taps_at(call->table, axis, right - 1);
            const int first = gf_taps_at(call->table, axis, left)->first * channels;
            load_columns(columns, from, first, (last->first + last->count) * channels - first);
            GF_WITH_CHANNELS(channels, sum_across, sums, columns, call, left, right);
            store_columns(to, left * channels, sums, (right - left) * channels);
        }
    }
}

GF_INLINE void sum_down(uint8_t *restrict to, const uint8_t *from, ptrdiff_t stride,
                        const gf_taps *taps, int count)
{
    int32_t sums[STRIP];
    for (int i = 0; i < count; i++)
        sums[i] = GF_PILLOW_HALF;
    for (int k = 0; k < taps->count; k++, from += stride) {
        const int32_t weight = gf_pillow_weights(taps)[k];
        for (int i = 0; i < count; i++)
            sums[i] += from[i] * weight;
    }
    for (int i = 0; i < count; i++)
        to[i] = (uint8_t)gf_pillow_level(sums[i]);
}

void GF_ISA_NAME(gf_pillow_down_cpu)(const gf_call *call)
{
    const int samples = gf_row_samples(call->out.shape);
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const gf_taps *taps = gf_taps_at(call->table, *(const gf_axis *)call->step->args, y);
        const uint8_t *from = gf_row(&call->in, taps->first);
        uint8_t *to = gf_row(&call->out, y);
        if (samples < STRIP)
            sum_down(to, from, call->in.stride, taps, samples);
        for (int i = 0; samples >= STRIP && i < samples; i += STRIP) {
            const int at = GF_MIN(i, samples - STRIP); /* the last strip overlaps the one before */
            sum_down(to + at, from + at, call->in.stride, taps, STRIP);
        }
    }
}

GF_INLINE void alpha_row(uint8_t *restrict to, const uint8_t *from, int width, bool divide,
                         int channels)
{
    for (ptrdiff_t x = 0; x < width; x++)
        gf_pillow_alpha_pixel(to + x * channels, from + x * channels, divide, channels);
}

GF_INLINE void alpha_rows(const gf_call *call, bool divide)
{
    const gf_shape shape = call->out.shape;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        if (shape.layout == GF_GRAYA)
            alpha_row(gf_row(&call->out, y), gf_row(&call->in, y), shape.width, divide, 2);
        else
            alpha_row(gf_row(&call->out, y), gf_row(&call->in, y), shape.width, divide, 4);
    }
}

void GF_ISA_NAME(gf_pillow_alpha_cpu)(const gf_call *call)
{
    if (*(const bool *)call->step->args)
        alpha_rows(call, true);
    else
        alpha_rows(call, false);
}
