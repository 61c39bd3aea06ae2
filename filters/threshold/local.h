/*
 * A threshold at the mean of a window: the formulas that every kernel equals.
 *
 * Integer sums are exact, so they may be kept running. Floats are summed in double, down each
 * column of the window and then from left to right. The border is replicated.
 */
#ifndef GF_FILTERS_THRESHOLD_LOCAL_H
#define GF_FILTERS_THRESHOLD_LOCAL_H

#include "filters/plan.h"

GF_BEGIN_C

enum { GF_LOCAL_MAX_RADIUS = 1000 }; /* 8-bit sums fit 31 bits, and 16-bit columns too */

typedef struct gf_local_args {
    int radius, area;
    double margin;      /* the offset as a value, times the area */
    int64_t int_margin; /* the same, rounded up */
} gf_local_args;

GF_DECLARE_KERNELS(gf_local_threshold);

/* In `offset`, 1 is white. */
bool gf_plan_local_threshold(gf_plan *plan, int radius, double offset, gf_error *err);

GF_INLINE uint32_t gf_local_level(uint32_t level, uint64_t sum, gf_local_args args, gf_depth depth)
{
    const bool white = depth == GF_U8 ? (int)sum - (int)level * args.area < (int)args.int_margin
                                      : (int64_t)sum - (int64_t)level * args.area < args.int_margin;
    return white ? gf_full_sample(depth) : 0;
}

GF_INLINE float gf_local_float(float value, double sum, gf_local_args args)
{
    return sum - (double)value * args.area < args.margin ? 1.0f : 0.0f;
}

/* The sum down column `i` of the window around row `y`. */
GF_INLINE double gf_local_column(const gf_view *in, int i, int y, int radius, gf_depth depth)
{
    double sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        sum += gf_load_value(gf_row(in, GF_CLAMP(y + dy, 0, in->shape.height - 1)), i, depth);
    return sum;
}

/* Sample `i` of an output row, from the input's row and its column sums. */
GF_INLINE uint32_t gf_local_sample(const void *row, const double *columns, int i, gf_shape shape,
                                   gf_local_args args)
{
    const int channels = gf_channels(shape.layout), x = i / channels, c = i % channels;
    const uint32_t sample = gf_load(row, i, shape.depth);
    if (c == gf_colors(shape.layout))
        return sample;
    double sum = 0;
    for (int dx = -args.radius; dx <= args.radius; dx++)
        sum += columns[GF_CLAMP(x + dx, 0, shape.width - 1) * channels + c];
    return shape.depth == GF_F32 ? gf_float_bits(gf_local_float(gf_bits_float(sample), sum, args))
                                 : gf_local_level(sample, (uint64_t)sum, args, shape.depth);
}

GF_END_C

#endif
