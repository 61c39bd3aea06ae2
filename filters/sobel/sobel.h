/* The Sobel gradient: the formula that every implementation equals. */
#ifndef GF_FILTERS_SOBEL_H
#define GF_FILTERS_SOBEL_H

#include "core/step.h"

GF_BEGIN_C

typedef enum gf_direction { GF_BOTH, GF_ALONG_X, GF_ALONG_Y } gf_direction;

typedef struct gf_sobel_args {
    gf_direction direction;
    float scale;
} gf_sobel_args;

GF_DECLARE_KERNELS(gf_sobel);

/* Integer gradients are exact in float. Their squares are too at 8 bits, but need double at 16. */
GF_INLINE uint32_t gf_sobel_magnitude(float gx, float gy, gf_sobel_args args, gf_depth depth)
{
    gx = args.direction == GF_ALONG_Y ? 0.0f : gx;
    gy = args.direction == GF_ALONG_X ? 0.0f : gy;
    if (depth == GF_U16) {
        const double length = sqrt((double)gx * gx + (double)gy * gy) * args.scale;
        return (uint32_t)(int)(GF_MIN(length, 65535.0) + 0.5);
    }
    float length = sqrtf(gx * gx + gy * gy);
    if (depth == GF_F32) /* one direction needs no square, which could overflow */
        length = args.direction == GF_BOTH ? length : fabsf(gx + gy);
    return gf_sample_of(length * args.scale, depth);
}

/* The window is v[row][column]. */
GF_INLINE uint32_t gf_sobel_window(float v[3][3], gf_sobel_args args, gf_depth depth)
{
    const float gx = (v[0][2] - v[0][0]) + 2.0f * (v[1][2] - v[1][0]) + (v[2][2] - v[2][0]);
    const float gy = (v[2][0] - v[0][0]) + 2.0f * (v[2][1] - v[0][1]) + (v[2][2] - v[0][2]);
    return gf_sobel_magnitude(gx, gy, args, depth);
}

/* Sample `i` of output row `y`. */
GF_INLINE uint32_t gf_sobel_sample(const gf_view *in, int i, int y, gf_border border,
                                   gf_sobel_args args)
{
    const int channels = gf_channels(in->shape.layout), x = i / channels, c = i % channels;
    const gf_depth depth = in->shape.depth;
    if (c == gf_colors(in->shape.layout))
        return gf_load(gf_row(in, y), i, depth);

    float v[3][3];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            v[dy + 1][dx + 1] = gf_value_of(gf_fetch(in, x + dx, y + dy, c, border), depth);
    return gf_sobel_window(v, args, depth);
}

GF_END_C

#endif
