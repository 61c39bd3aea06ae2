/*
 * Borders, rounding and saturation, written once for the host and the GPU.
 *
 * A "level" is an integer sample. A "value" is any sample as a float on its own scale: 0 to 255,
 * 0 to 65535, or 0 to 1.
 */
#ifndef GF_CORE_PIXEL_H
#define GF_CORE_PIXEL_H

#include <math.h>
#include <string.h>

#include "core/image.h"

typedef enum gf_border {
    GF_REPLICATE,  /* aaa|abc|ccc */
    GF_REFLECT101, /* dcb|abcd|cba */
    GF_WRAP,       /* abc|abc|abc */
    GF_CONSTANT,   /* 000|abc|000 */
} gf_border;

/* Where coordinate `i`, however far outside, falls on a side of `size`; -1 means zero. */
GF_INLINE int gf_border_index(int i, int size, gf_border border)
{
    if ((unsigned)i < (unsigned)size)
        return i;
    if (border == GF_CONSTANT)
        return -1;
    if (border == GF_REPLICATE || size == 1)
        return i < 0 ? 0 : size - 1;
    const int period = border == GF_WRAP ? size : 2 * size - 2;
    i %= period;
    i += i < 0 ? period : 0;
    return i < size ? i : period - i;
}

/* Row `y` seen through the border; NULL means a row of zeros. */
GF_INLINE const uint8_t *gf_border_row(const gf_view *view, int y, gf_border border)
{
    y = gf_border_index(y, view->shape.height, border);
    return y < 0 ? NULL : gf_row(view, y);
}

GF_INLINE uint32_t gf_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

GF_INLINE float gf_bits_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Processors disagree on the sign and payload of a NaN that they make, so one NaN is stored. */
GF_INLINE uint32_t gf_canonical_bits(float value)
{
    return value == value ? gf_float_bits(value) : 0x7FC00000;
}

/* The value of white, and of opaque. */
GF_INLINE float gf_full_value(gf_depth depth)
{
    return depth == GF_U8 ? 255.0f : depth == GF_U16 ? 65535.0f : 1.0f;
}

/* A sample as it is stored: a level, or the bits of a float. */
GF_INLINE uint32_t gf_load(const void *row, ptrdiff_t i, gf_depth depth)
{
    if (depth == GF_U8)
        return ((const uint8_t *)row)[i];
    if (depth == GF_U16)
        return ((const uint16_t *)row)[i];
    return gf_float_bits(((const float *)row)[i]);
}

GF_INLINE void gf_store(void *row, ptrdiff_t i, gf_depth depth, uint32_t sample)
{
    if (depth == GF_U8)
        ((uint8_t *)row)[i] = (uint8_t)sample;
    else if (depth == GF_U16)
        ((uint16_t *)row)[i] = (uint16_t)sample;
    else
        ((float *)row)[i] = gf_bits_float(sample);
}

GF_INLINE float gf_value_of(uint32_t sample, gf_depth depth)
{
    if (depth == GF_F32)
        return gf_bits_float(sample);
#ifdef __CUDA_ARCH__
    /* The same number without the GPU's slow conversion unit: 2^23 + level is exact. */
    return gf_bits_float(0x4B000000 | sample) - 8388608.0f;
#else
    return (float)(int)sample;
#endif
}

/* Integers round half up and saturate, and NaN becomes 0. Floats are never clamped. */
GF_INLINE uint32_t gf_sample_of(float value, gf_depth depth)
{
    if (depth == GF_F32)
        return gf_canonical_bits(value);
    const float full = gf_full_value(depth);
#ifdef __CUDA_ARCH__
    const float raised = fminf(fmaxf(value, 0.0f), full) + 0.5f;
    return gf_float_bits(__fadd_rz(raised, 8388608.0f)) & (depth == GF_U8 ? 0xFF : 0xFFFF);
#else
    value = value > 0.0f ? value : 0.0f;
    value = value < full ? value : full;
    return (uint32_t)(int)(value + 0.5f);
#endif
}

GF_INLINE uint32_t gf_full_sample(gf_depth depth)
{
    return depth == GF_U8 ? 255 : depth == GF_U16 ? 65535 : gf_float_bits(1.0f);
}

GF_INLINE float gf_load_value(const void *row, ptrdiff_t i, gf_depth depth)
{
    return gf_value_of(gf_load(row, i, depth), depth);
}

GF_INLINE void gf_store_value(void *row, ptrdiff_t i, gf_depth depth, float value)
{
    gf_store(row, i, depth, gf_sample_of(value, depth));
}

/* Channel `c` of the pixel at (x, y), seen through the border. */
GF_INLINE uint32_t gf_fetch(const gf_view *view, int x, int y, int c, gf_border border)
{
    const uint8_t *row = gf_border_row(view, y, border);
    x = gf_border_index(x, view->shape.width, border);
    if (!row || x < 0)
        return 0;
    return gf_load(row, x * gf_channels(view->shape.layout) + c, view->shape.depth);
}

/*
 * These call an inline function with a depth, or a channel count, as a constant last argument. The
 * function is thus written once and compiled for each.
 */
#define GF_WITH_DEPTH(depth, function, ...)                                                        \
    ((depth) == GF_U8    ? function(__VA_ARGS__, GF_U8)                                            \
     : (depth) == GF_U16 ? function(__VA_ARGS__, GF_U16)                                           \
                         : function(__VA_ARGS__, GF_F32))

#define GF_WITH_CHANNELS(channels, function, ...)                                                  \
    ((channels) == 1   ? function(__VA_ARGS__, 1)                                                  \
     : (channels) == 2 ? function(__VA_ARGS__, 2)                                                  \
     : (channels) == 3 ? function(__VA_ARGS__, 3)                                                  \
                       : function(__VA_ARGS__, 4))

#endif
