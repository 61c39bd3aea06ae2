/*
 * The box blur: the formulas that every implementation equals.
 *
 * With alpha, the sum of a colour is of colour times alpha. Integer sums are exact, so they may be
 * kept running. Float sums go down the columns of the window, and then along those sums. Each is
 * a head, summed backward from a split point, plus a tail, summed forward from there. The windows
 * of a block of 2 radius + 1 outputs share their split point, and so their partial sums.
 */
#ifndef GF_FILTERS_BOX_H
#define GF_FILTERS_BOX_H

#include "core/step.h"

GF_BEGIN_C

enum {
    GF_BOX_MAX_RADIUS = 1000,
    GF_BOX_DIRECT_RADIUS = 2,   /* up to here, float sums are all tail */
    GF_BOX_NARROW_RADIUS = 127, /* up to here, 8-bit sums with alpha fit 32 bits */
};

typedef struct gf_box_args {
    int radius;
    int area;
} gf_box_args;

GF_DECLARE_KERNELS(gf_box);

/* What sample `i` adds to a sum. `alpha` is the index of its weight, or -1 for none. */
GF_INLINE uint32_t gf_box_term(const void *row, int i, int alpha, gf_depth depth)
{
    return gf_load(row, i, depth) * (alpha < 0 ? 1 : gf_load(row, alpha, depth));
}

GF_INLINE float gf_box_float_term(const float *row, int i, int alpha)
{
    return alpha < 0 ? row[i] : row[alpha] == 0.0f ? 0.0f : row[i] * row[alpha];
}

/* The index of the alpha that weights sample `i`, or -1. */
GF_INLINE int gf_box_weight_index(int i, int channels)
{
    const int last = i | (channels - 1);
    return channels % 2 == 0 && i != last ? last : -1;
}

GF_INLINE uint32_t gf_box_mean(uint64_t sum, uint64_t area)
{
    return (uint32_t)((sum + area / 2) / area);
}

/* Colour is 0 where the result's alpha is. */
GF_INLINE uint32_t gf_box_weighted_mean(uint64_t sum, uint64_t alpha_sum, uint64_t area)
{
    return alpha_sum <= area / 2 ? 0 : gf_box_mean(sum, alpha_sum);
}

GF_INLINE uint32_t gf_box_float_weighted_mean(float sum, float alpha_sum, float area)
{
    return alpha_sum / area == 0.0f ? 0 : gf_canonical_bits(sum / alpha_sum);
}

/* The last coordinate in the head of the window around `at`. Blocks start at the image's corner. */
GF_INLINE int gf_box_split(int at, int radius)
{
    return radius <= GF_BOX_DIRECT_RADIUS ? at - radius - 1 : at - at % (2 * radius + 1) + radius;
}

GF_INLINE float gf_box_column_term(const gf_view *in, int i, int y, gf_border border)
{
    const float *row = (const float *)gf_border_row(in, y, border);
    return row ? gf_box_float_term(row, i, gf_box_weight_index(i, gf_channels(in->shape.layout)))
               : 0.0f;
}

/* The sum down float column `i` of the window around row `y`. */
GF_INLINE float gf_box_float_column(const gf_view *in, int i, int y, int radius, gf_border border)
{
    const int split = gf_box_split(y, radius);
    float head = 0.0f, tail = 0.0f;
    for (int k = split; k >= y - radius; k--)
        head += gf_box_column_term(in, i, k, border);
    for (int k = split + 1; k <= y + radius; k++)
        tail += gf_box_column_term(in, i, k, border);
    return head + tail;
}

GF_INLINE float gf_box_row_term(const float *columns, int x, gf_shape shape, gf_border border)
{
    x = gf_border_index(x, shape.width, border);
    return x < 0 ? 0.0f : columns[x * gf_channels(shape.layout)];
}

/* The sum along the window around `x`, of the channel that `columns` starts at. */
GF_INLINE float gf_box_float_row(const float *columns, int x, gf_shape shape, int radius,
                                 gf_border border)
{
    const int split = gf_box_split(x, radius);
    float head = 0.0f, tail = 0.0f;
    for (int k = split; k >= x - radius; k--)
        head += gf_box_row_term(columns, k, shape, border);
    for (int k = split + 1; k <= x + radius; k++)
        tail += gf_box_row_term(columns, k, shape, border);
    return head + tail;
}

/* Float sample `i` of an output row, from that row's column sums. */
GF_INLINE uint32_t gf_box_float_sample(const float *columns, int i, gf_shape shape,
                                       gf_box_args args, gf_border border)
{
    const int channels = gf_channels(shape.layout), x = i / channels;
    const float sum = gf_box_float_row(columns + i % channels, x, shape, args.radius, border);
    if (gf_box_weight_index(i, channels) < 0)
        return gf_canonical_bits(sum / (float)args.area);
    const float alpha_sum = gf_box_float_row(columns + channels - 1, x, shape, args.radius, border);
    return gf_box_float_weighted_mean(sum, alpha_sum, (float)args.area);
}

GF_END_C

#endif
