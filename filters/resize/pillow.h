/*
 * Pillow's arithmetic for 8-bit resampling, bit for bit.
 *
 * There is a pass across and a pass down, each in fixed point and rounded to 8 bits. Alpha is
 * premultiplied before them and divided out after them, in 8 bits too. Each of the four is a step.
 */
#ifndef GF_FILTERS_RESIZE_PILLOW_H
#define GF_FILTERS_RESIZE_PILLOW_H

#include "filters/resize/resize.h"
#include "filters/tile.h"

GF_BEGIN_C

/* As gf_plan_resize(), with the result of Image.resize() for that box. Other depths are refused. */
bool gf_plan_pillow_resize(gf_plan *plan, gf_region region, int width, int height,
                           gf_resize_filter filter, gf_error *err);

/* The same for a whole image without alpha, but only one patch of the result is made. */
bool gf_plan_pillow_patch(gf_plan *plan, int width, int height, gf_patch kept,
                          gf_resize_filter filter, gf_error *err);

/* A pass's arguments are a gf_axis. Those of the alpha kernel are a bool, true to divide. */
GF_DECLARE_KERNELS(gf_pillow_across);
GF_DECLARE_KERNELS(gf_pillow_down);
GF_DECLARE_KERNELS(gf_pillow_alpha);

enum {
    GF_PILLOW_BITS = 22,
    GF_PILLOW_HALF = 1 << (GF_PILLOW_BITS - 1), /* every sum starts with it */
    GF_PILLOW_CPU_ROWS = 8,                     /* are made together in a pass across */
};

/* The table holds integers where gf_taps has floats. */
GF_INLINE const int32_t *gf_pillow_weights(const gf_taps *taps)
{
    return (const int32_t *)(const void *)taps->weight;
}

GF_INLINE int gf_pillow_level(int32_t sum)
{
    const int level = sum >> GF_PILLOW_BITS;
    return GF_CLAMP(level, 0, 255);
}

/* One output from samples that lie `step` bytes apart. */
GF_INLINE uint8_t gf_pillow_sample(const uint8_t *first, ptrdiff_t step, const gf_taps *taps)
{
    int32_t sum = GF_PILLOW_HALF;
    for (int k = 0; k < taps->count; k++)
        sum += first[k * step] * gf_pillow_weights(taps)[k];
    return (uint8_t)gf_pillow_level(sum);
}

GF_INLINE uint8_t gf_pillow_premultiply(int color, int alpha)
{
    const int product = color * alpha + 128;
    return (uint8_t)((product + (product >> 8)) >> 8);
}

/* Floats divide such small integers with the same whole part, and do so in vectors. */
GF_INLINE uint8_t gf_pillow_divide(int color, int alpha)
{
    const int quotient = (int)((float)(255 * color) / (float)(alpha ? alpha : 255));
    return (uint8_t)GF_MIN(quotient, 255);
}

GF_INLINE void gf_pillow_alpha_pixel(uint8_t *to, const uint8_t *from, bool divide, int channels)
{
    const uint8_t alpha = from[channels - 1];
    for (int c = 0; c < channels - 1; c++)
        to[c] = divide ? gf_pillow_divide(from[c], alpha) : gf_pillow_premultiply(from[c], alpha);
    to[channels - 1] = alpha;
}

GF_END_C

#endif
