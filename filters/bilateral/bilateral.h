/*
 * The bilateral filter: the formulas that every kernel equals.
 *
 * A neighbour's weight is one power of two, of its squared distances in place and in colour, times
 * its alpha. What is summed, in the order of the step's table, is its difference from the pixel, so
 * flat areas stay exactly as they are.
 */
#ifndef GF_FILTERS_BILATERAL_H
#define GF_FILTERS_BILATERAL_H

#include "filters/rgba.h"

GF_BEGIN_C

typedef struct gf_bilateral_tap {
    int16_t dx, dy;
    float exponent;
} gf_bilateral_tap;

typedef struct gf_bilateral_args {
    int taps;
    float color_factor; /* from a squared difference of values to an exponent */
} gf_bilateral_args;

/* Tuned kernels first turn pixels into floats: on the CPU a tile at a time, and on a GPU all. */
enum { GF_BILATERAL_CPU_COLUMNS = 256, GF_BILATERAL_CPU_ROWS = 32, GF_BILATERAL_GPU_COLUMNS = 128 };

GF_DECLARE_KERNELS(gf_bilateral);

/* The value of a colour, or alpha as a weight. */
GF_INLINE float gf_bilateral_value(uint32_t sample, int channel, gf_depth depth)
{
    const float v = gf_value_of(sample, depth);
    return channel != GF_ALPHA || depth != GF_F32 ? v : v > 0.0f ? GF_MIN(v, 1.0f) : 0.0f;
}

GF_INLINE void gf_bilateral_fetch(float *v, const gf_view *in, int x, int y, gf_border border)
{
    const uint8_t *row = gf_border_row(in, y, border);
    const gf_shape shape = in->shape;
    x = gf_border_index(x, shape.width, border);
    gf_rgba pixel = {{0}};
    if (row && x >= 0)
        pixel = gf_load_rgba(row, x, shape.layout, shape.depth);
    for (int c = 0; c < 4; c++)
        v[c] = gf_bilateral_value(pixel.v[c], c, shape.depth);
}

/* 2^t for t from -100 to 0: to 2 parts in a thousand for 8 bits, and otherwise to 2 in 10 million.
 */
GF_INLINE float gf_bilateral_power(float t, gf_depth depth)
{
    const float shifted = t + GF_ROUNDER, f = t - (shifted - GF_ROUNDER);
    const float tail = 0.055507129f + f * (0.009675541f + f * 0.0013276471f);
    const float slope =
        depth == GF_U8 ? 0.70313653f + f * 0.23832333f : 0.69314692f + f * (0.24022118f + f * tail);
    return gf_bits_float(gf_float_bits(1.0f + f * slope) + (gf_float_bits(shifted) << 23));
}

/* Adds a neighbour to the sums of the colours, and its weight to that of alpha. A float that is far
 * off, or not finite, adds no colour. */
GF_INLINE void gf_bilateral_add(float *sums, const float *own, const float *other, float exponent,
                                float color_factor, int colors, bool alpha, gf_depth depth)
{
    const float LEAST = -60.0f;
    float d[3], squares = 0;
    for (int c = 0; c < colors; c++) {
        d[c] = other[c] - own[c];
        squares = c ? squares + d[c] * d[c] : d[c] * d[c];
    }
    const float t = squares * color_factor + exponent;
#ifdef __CUDA_ARCH__
    float weight = gf_bilateral_power(fmaxf(t, LEAST), depth);
#else
    float weight = gf_bilateral_power(t > LEAST ? t : LEAST, depth);
#endif
    weight = alpha ? weight * other[GF_ALPHA] : weight;
    for (int c = 0; c < colors; c++)
        sums[c] += weight * (depth != GF_F32 || t > LEAST ? d[c] : 0.0f);
    sums[GF_ALPHA] += weight;
}

/* A transparent pixel keeps its colour. */
GF_INLINE uint32_t gf_bilateral_sample(float own, float alpha, float sum, float weights,
                                       gf_depth depth)
{
    const float change = sum / weights;
    return gf_sample_of(alpha > 0.0f && weights > 0.0f ? own + change : own, depth);
}

/* Stores output pixel (x, y), from its sums. */
GF_INLINE void gf_bilateral_store(const gf_view *out, const gf_view *in, int x, int y,
                                  const float *own, const float *sums)
{
    const gf_shape shape = in->shape;
    gf_rgba pixel = gf_load_rgba(gf_row(in, y), x, shape.layout, shape.depth);
    for (int c = 0; c < 3; c++)
        pixel.v[c] =
            gf_bilateral_sample(own[c], own[GF_ALPHA], sums[c], sums[GF_ALPHA], shape.depth);
    gf_store_rgba(gf_row(out, y), x, pixel, shape.layout, shape.depth);
}

GF_END_C

#endif
