/* Pixels as comparisons read them: red, green, blue and alpha, from any layout but BGR. */
#ifndef GF_FILTERS_COMPARE_PIXELS_H
#define GF_FILTERS_COMPARE_PIXELS_H

#include "core/step.h"

/* A layout and a depth. Kernels pass constants where speed matters. */
typedef struct gf_storage {
    int channels;
    gf_depth depth;
} gf_storage;

typedef struct gf_rgba {
    uint32_t red, green, blue, alpha; /* samples */
} gf_rgba;

GF_INLINE gf_storage gf_storage_of(gf_shape shape)
{
    const gf_storage storage = {gf_channels(shape.layout), shape.depth};
    return storage;
}

GF_INLINE gf_rgba gf_rgba_at(const uint8_t *row, int x, gf_storage s)
{
    const ptrdiff_t first = (ptrdiff_t)x * s.channels, next = s.channels >= 3;
    const gf_rgba pixel = {gf_load(row, first, s.depth), gf_load(row, first + next, s.depth),
                           gf_load(row, first + 2 * next, s.depth),
                           s.channels % 2 ? gf_full_sample(s.depth)
                                          : gf_load(row, first + s.channels - 1, s.depth)};
    return pixel;
}

GF_INLINE bool gf_identical(gf_rgba a, gf_rgba b)
{
    return !((a.red ^ b.red) | (a.green ^ b.green) | (a.blue ^ b.blue) | (a.alpha ^ b.alpha));
}

/* From 0 to 255, and whole for a sample that came from 8 bits. Floats saturate, and NaN is 0. */
GF_INLINE float gf_level_of(uint32_t sample, gf_depth depth)
{
    const float value = gf_value_of(sample, depth);
    if (depth != GF_F32)
        return depth == GF_U8 ? value : value / 257.0f;
    return value > 0.0f ? value < 1.0f ? value * 255.0f : 255.0f : 0.0f;
}

/* The grey of a pixel that lies on white, from 0 to 255. */
GF_INLINE float gf_gray_on_white(gf_rgba p, gf_depth depth)
{
    const float gray = 0.299f * gf_level_of(p.red, depth) + 0.587f * gf_level_of(p.green, depth) +
                       0.114f * gf_level_of(p.blue, depth);
    const float cover = gf_level_of(p.alpha, depth) * (1.0f / 255.0f);
    return gray * cover + 255.0f * (1.0f - cover);
}

#endif
