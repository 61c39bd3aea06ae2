/*
 * Filters that pick one sample of a square window: the least, the greatest or the middle one. They
 * compare keys, unsigned integers in the order of the samples. The radius is the step's halo.
 */
#ifndef GF_FILTERS_RANK_H
#define GF_FILTERS_RANK_H

#include "core/step.h"

GF_BEGIN_C

enum {
    GF_EXTREME_MAX_RADIUS = 1000,
    GF_MEDIAN_MAX_RADIUS = 127, /* the window's area fits 16 bits */
};

typedef struct gf_extreme_args {
    bool greatest;
} gf_extreme_args;

GF_DECLARE_KERNELS(gf_extreme);
GF_DECLARE_KERNELS(gf_median);

/* Floats sort with -0 before +0, and every NaN last. */
GF_INLINE uint32_t gf_key_of(uint32_t sample, gf_depth depth)
{
    if (depth != GF_F32)
        return sample;
    const uint32_t bits = gf_canonical_bits(gf_bits_float(sample));
    return bits ^ (-(bits >> 31) | 0x80000000);
}

GF_INLINE uint32_t gf_sample_of_key(uint32_t key, gf_depth depth)
{
    return depth == GF_F32 ? key ^ (-(~key >> 31) | 0x80000000) : key;
}

/* The key of sample `i` of row `y`, or of its like `dx` and `dy` pixels away. */
GF_INLINE uint32_t gf_key_near(const gf_view *in, int i, int y, int dx, int dy, gf_border border)
{
    const int channels = gf_channels(in->shape.layout);
    return gf_key_of(gf_fetch(in, i / channels + dx, y + dy, i % channels, border),
                     in->shape.depth);
}

GF_INLINE uint32_t gf_extreme_key(uint32_t a, uint32_t b, bool greatest)
{
    return greatest ? GF_MAX(a, b) : GF_MIN(a, b);
}

/* The bytes before a row in scratch that hold its left border, and keep it aligned. */
GF_INLINE size_t gf_rank_margin(const gf_step *step)
{
    return GF_ROUND_UP((size_t)step->halo * gf_pixel_bytes(step->in), 64);
}

/* From one such row to the next, with both borders and room to read whole vectors past them. */
GF_INLINE size_t gf_rank_pitch(const gf_step *step)
{
    return 2 * gf_rank_margin(step) + GF_ROUND_UP(gf_row_bytes(step->in), 64) + 320;
}

/* Whether a CPU finds medians with histograms rather than by comparing samples. */
GF_INLINE bool gf_median_by_histogram(const gf_step *step)
{
    return step->in.depth == GF_U8 && step->halo > 6;
}

GF_ISA_DECLARE(gf_kernel, gf_median_histogram);

/* The columns, besides borders, whose histograms it keeps at once, and the size of each. */
enum { GF_MEDIAN_STRIP = 512, GF_MEDIAN_COLUMN_BYTES = 17 * 16 * 2 };

GF_END_C

#endif
