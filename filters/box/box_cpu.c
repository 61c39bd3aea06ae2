#include "filters/box/running.h"

/* Radius 1 and 2 on bytes without alpha: direct sums in 16-bit lanes beat running ones. */
GF_INLINE void small_box(const gf_call *call, int radius)
{
    enum { MAX_SIZE = 5 };
    const gf_shape shape = call->in.shape;
    const int size = 2 * radius + 1, channels = gf_channels(shape.layout);
    const int samples = gf_row_samples(shape);
    const gf_box_rows w = gf_box_lay_out(call, channels * sizeof(uint16_t), 1);
    uint16_t *restrict columns = w.columns;

    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *rows[MAX_SIZE];
        for (int k = 0; k < size; k++)
            rows[k] = gf_row_or_zeros(call, y + k - radius, w.zeros);
        for (int i = 0; i < samples; i++) {
            uint16_t sum = 0;
            for (int k = 0; k < size; k++)
                sum += rows[k][i];
            columns[i] = sum;
        }
        gf_pad_row(columns, shape.width, radius, channels * sizeof *columns, call->step->border);

        uint8_t *restrict out = gf_row(&call->out, y);
        for (ptrdiff_t i = 0; i < samples; i++) {
            uint16_t sum = size * size / 2;
            for (int k = -radius; k <= radius; k++)
                sum += columns[i + k * channels];
            out[i] = sum / (uint16_t)(size * size);
        }
    }
}

GF_INLINE void slide_down(uint64_t *restrict columns, gf_box_move move, int width, gf_depth depth,
                          int channels)
{
    const int bytes = channels * gf_sample_bytes(depth);
    for (int x = 0; x < width; x++) {
        for (int c = 0; c < channels; c++) {
            const int alpha = gf_box_weight_index(c, channels);
            columns[x * channels + c] +=
                (uint64_t)gf_box_term(move.gained + x * bytes, c, alpha, depth) -
                gf_box_term(move.lost + x * bytes, c, alpha, depth);
        }
    }
}

/* gf_box_mean() for sums under 2^49: the quarter keeps the product clear of whole numbers. */
GF_INLINE uint32_t plain_mean(uint64_t sum, double inverse_area)
{
    return (int)(((double)(int64_t)sum + 0.25) * inverse_area + 0.5);
}

GF_INLINE void slide_across(uint8_t *restrict out, const uint64_t *columns, int width,
                            gf_box_args args, gf_depth depth, int channels)
{
    const int span = (2 * args.radius + 1) * channels;
    const double inverse_area = 1.0 / args.area;
    uint64_t sum[4] = {0};
    for (int i = 0; i < span; i += channels)
        for (int c = 0; c < channels; c++)
            sum[c] += columns[i + c];
    for (int i = 0; i < width * channels; i += channels) {
        for (int c = 0; c < channels; c++)
            sum[c] += columns[i + c + span] - columns[i + c];
        for (int c = 0; c < channels; c++)
            gf_store(out, i + c, depth,
                     gf_box_weight_index(c, channels) < 0
                         ? plain_mean(sum[c], inverse_area)
                         : gf_box_weighted_mean(sum[c], sum[channels - 1], args.area));
    }
}

/* Any box on integers, in 64 bits. */
GF_INLINE void wide_box(const gf_call *call, gf_depth depth, int channels)
{
    const gf_box_args args = *(const gf_box_args *)call->step->args;
    const gf_box_rows rows = gf_box_lay_out(call, channels * sizeof(uint64_t), 1);
    const int width = call->in.shape.width;

    gf_box_clear(call, rows);
    for (int y = call->out.top - 2 * args.radius; y < call->out.bottom; y++) {
        slide_down(rows.columns, gf_box_move_to(call, y, rows.zeros), width, depth, channels);
        if (y < call->out.top)
            continue;
        gf_pad_row(rows.columns, width, args.radius, channels * sizeof(uint64_t),
                   call->step->border);
        slide_across(gf_row(&call->out, y), rows.padded, width, args, depth, channels);
    }
}

void GF_ISA_NAME(gf_box_cpu)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    const int radius = call->step->halo;
    const bool alpha = gf_has_alpha(shape.layout);
    if (shape.depth == GF_F32)
        GF_ISA_NAME(gf_box_floats)(call);
    else if (shape.depth == GF_U16)
        GF_WITH_CHANNELS(gf_channels(shape.layout), wide_box, call, GF_U16);
    else if (radius == 0 || (alpha && radius > GF_BOX_NARROW_RADIUS))
        GF_WITH_CHANNELS(gf_channels(shape.layout), wide_box, call, GF_U8);
    else if (!alpha && radius == 1)
        small_box(call, 1);
    else if (!alpha && radius == 2)
        small_box(call, 2);
    else
        GF_ISA_NAME(gf_box_bytes)(call);
}
