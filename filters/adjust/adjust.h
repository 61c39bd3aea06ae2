/* CSS's brightness, contrast, saturate and hue-rotate: the formula that every kernel equals. */
#ifndef GF_FILTERS_ADJUST_H
#define GF_FILTERS_ADJUST_H

#include "core/step.h"

GF_BEGIN_C

typedef struct gf_adjust_args {
    /* Brightness and contrast, from a sample's value to 0 to 1. */
    float gain, offset, ceiling;

    /* Each keeps greys, so a colour is green plus these weights of red and blue less green. */
    int matrix_count;
    float matrices[2][3][2];
} gf_adjust_args;

GF_DECLARE_KERNELS(gf_adjust);

/* CSS clamps after each function, but floats keep their range. Integer comparisons of the bits
 * give the same for numbers, and compile to fewer vector instructions. */
GF_INLINE float gf_adjust_clamp(float v, gf_depth depth)
{
    if (depth == GF_F32)
        return v;
#ifdef __CUDA_ARCH__
    return __saturatef(v);
#else
    const int32_t bits = (int32_t)gf_float_bits(v), most = (int32_t)gf_float_bits(1.0f);
    const int32_t positive = GF_MAX(bits, 0);
    return gf_bits_float(GF_MIN(positive, most));
#endif
}

/* From a value times the gain. */
GF_INLINE float gf_adjust_tone(float scaled, const gf_adjust_args *args, gf_depth depth)
{
    const float v = gf_adjust_clamp(scaled + args->offset, depth);
    const uint32_t bits = gf_float_bits(v), most = gf_float_bits(args->ceiling);
    return depth == GF_F32 ? v : gf_bits_float(GF_MIN(bits, most));
}

/* A level is in the low bits, under those of 2^23. */
GF_INLINE uint32_t gf_adjust_bits(float v, gf_depth depth)
{
    return depth == GF_F32 ? gf_canonical_bits(v)
                           : gf_float_bits(v * gf_full_value(depth) + 0x1p23f);
}

GF_INLINE uint32_t gf_adjust_sample(float v, gf_depth depth)
{
    return gf_adjust_bits(v, depth) & (depth == GF_F32 ? UINT32_MAX : 0xFFFF);
}

/* Takes red, green and blue, each times the gain, to their results, from 0 to 1. */
GF_INLINE void gf_adjust_colors(float *v, const gf_adjust_args *args, int matrices, gf_depth depth)
{
    for (int c = 0; c < 3; c++)
        v[c] = gf_adjust_tone(v[c], args, depth);
    for (int m = 0; m < matrices; m++) {
        const float green = v[1], red = v[0] - green, blue = v[2] - green;
        for (int c = 0; c < 3; c++) {
            const float *row = args->matrices[m][c];
            v[c] = gf_adjust_clamp(green + (row[0] * red + row[1] * blue), depth);
        }
    }
}

GF_END_C

#endif
