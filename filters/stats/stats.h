/*
 * Statistics by partial reductions. A step reduces each block of input rows to one output row of
 * bytes, and the host adds those up in order.
 *
 * An output row starts with a 32-bit histogram for each channel, which says all there is to say of
 * integers. For floats, lanes follow: lane i takes every sample whose index in its row is i modulo
 * the number of lanes, row by row. That fixes the order of summation on every device.
 */
#ifndef GF_FILTERS_STATS_H
#define GF_FILTERS_STATS_H

#include "filters/plan.h"

GF_BEGIN_C

enum { GF_LANES = 1536 }; /* a multiple of every channel count */

typedef struct gf_lane {
    double sum, squares;
    float min, max; /* meaningless while the count is 0 */
    uint32_t count, unused;
} gf_lane;

typedef struct gf_stats_args {
    int block_rows;
    gf_binning binning;
    bool lanes; /* they follow the histograms */
} gf_stats_args;

GF_DECLARE_KERNELS(gf_partials);

/* Adds the step that makes the partial results. */
bool gf_plan_reduce(gf_plan *plan, gf_binning binning, gf_error *err);

/* Reads all of the image. The result holds until the next call; NULL is an error. */
const gf_stats *gf_inspect_stats(gf_inspector *image, gf_binning binning, gf_error *err);

/* The same for the result of a plan that starts from the image. It frees the plan. */
const gf_stats *gf_inspect_stats_after(gf_inspector *image, gf_plan plan, gf_error *err);

/* Of the image itself, but floats get only their histograms and counts, which is quicker. */
const gf_stats *gf_inspect_histograms(gf_inspector *image, gf_binning binning, gf_error *err);
void gf_stats_free(gf_stats *stats);

/* Levels from the least colour sample to the greatest; both are 0 if none is finite. */
gf_binning gf_colour_range(const gf_stats *stats);

/* Whether floats need bins of their own, as they leave 0 to 1 and are not flat. Sets the ends. */
bool gf_own_range(const gf_stats *stats, gf_binning *binning);

GF_INLINE bool gf_leaves_unit_range(gf_binning extremes)
{
    return extremes.low != extremes.high && (extremes.low < 0 || extremes.high > 1);
}

GF_INLINE size_t gf_histogram_bytes(gf_shape shape)
{
    return gf_channels(shape.layout) * gf_bin_count(shape.depth) * sizeof(uint32_t);
}

GF_INLINE gf_rows gf_block_of(int block, gf_stats_args args, gf_shape shape)
{
    const gf_rows rows = {block * args.block_rows,
                          GF_MIN((block + 1) * args.block_rows, shape.height)};
    return rows;
}

GF_INLINE bool gf_is_counted(float value)
{
    return fabsf(value) < INFINITY;
}

/* An integer that sorts as the float does. */
GF_INLINE int32_t gf_sort_key(float value)
{
    const int32_t bits = (int32_t)gf_float_bits(value);
    return bits ^ (bits >> 31 & INT32_MAX);
}

GF_INLINE float gf_key_value(int32_t key)
{
    return gf_bits_float((uint32_t)(key ^ (key >> 31 & INT32_MAX)));
}

GF_INLINE int gf_float_bin(float value, gf_binning binning)
{
    if (binning.kind == GF_HIGH_BITS)
        return (gf_sort_key(value) >> 16) + 32768;
    if (binning.kind == GF_LOW_BITS) {
        const int32_t key = gf_sort_key(value), first = gf_sort_key(binning.low) & ~0xFFFF;
        return GF_CLAMP(key, first, first + 0xFFFF) - first;
    }
    const float v = gf_to_unit(value, binning.low, binning.high);
    return (int)(binning.kind == GF_EQUAL_BINS ? GF_MIN(v * 65536.0f, 65535.0f)
                                               : v * 65535.0f + 0.5f);
}

/* The bin of a stored sample, or -1. */
GF_INLINE int gf_bin_of(uint32_t sample, gf_depth depth, gf_binning binning)
{
    if (depth != GF_F32)
        return (int)sample;
    const float value = gf_bits_float(sample);
    return gf_is_counted(value) ? gf_float_bin(value, binning) : -1;
}

GF_INLINE void gf_lane_add(gf_lane *lane, float value)
{
    if (!gf_is_counted(value))
        return;
    lane->sum += value;
    lane->squares += (double)value * value;
    lane->min = lane->count == 0 || value < lane->min ? value : lane->min;
    lane->max = lane->count == 0 || value > lane->max ? value : lane->max;
    lane->count++;
}

GF_END_C

#endif
