/*
 * CSS's brightness, contrast, saturate and hue-rotate: the formula that every kernel equals.
 *
 * Saturation and hue make one matrix, unless a saturation above 1 has to be clamped before the hue
 * turns. Such a boost is a stage of its own, whose factor is folded into the gain.
 */
#ifndef GF_FILTERS_ADJUST_H
#define GF_FILTERS_ADJUST_H

#include "core/step.h"

GF_BEGIN_C

typedef enum gf_adjust_kind { GF_TONE_ONLY, GF_ONE_MATRIX, GF_BOOST_AND_MATRIX } gf_adjust_kind;

typedef struct gf_adjust_args {
    gf_adjust_kind kind;
    float gain, offset, ceiling; /* brightness and contrast, from a value to a scale of 0 to 1 */
    float boost[3];              /* weights for what is added to every colour */

    /* It keeps greys, so a colour's value is green's plus these times red and blue less green. */
    float matrix[3][2];
} gf_adjust_args;

GF_DECLARE_KERNELS(gf_adjust);

/* Numbers from 0 up compare as their bits do, which takes fewer instructions. */
GF_INLINE float gf_adjust_clamp(float v, float ceiling)
{
    const int32_t bits = (int32_t)gf_float_bits(v), most = (int32_t)gf_float_bits(ceiling);
#if __CUDA_ARCH__ >= 900
    return gf_bits_float(__vimin_s32_relu(bits, most));
#else
    const int32_t positive = GF_MAX(bits, 0);
    return gf_bits_float(GF_MIN(positive, most));
#endif
}

GF_INLINE float gf_adjust_saturate(float v)
{
#ifdef __CUDA_ARCH__
    return __saturatef(v);
#else
    return gf_adjust_clamp(v, 1.0f);
#endif
}

/* Takes the values of red, green and blue, each times the gain, to their results. Those of integers
 * have a half added, and are not yet saturated. Floats are never clamped. */
GF_INLINE void gf_adjust_colors(float *v, const gf_adjust_args *args, gf_adjust_kind kind,
                                gf_depth depth)
{
    for (int c = 0; c < 3; c++) {
        v[c] += args->offset;
        v[c] = depth == GF_F32 ? v[c] : gf_adjust_clamp(v[c], args->ceiling);
    }
    if (kind == GF_BOOST_AND_MATRIX) {
        const float added = args->boost[0] * v[0] + args->boost[1] * v[1] + args->boost[2] * v[2];
        for (int c = 0; c < 3; c++)
            v[c] = gf_adjust_saturate(v[c] + added);
    }
    const float red = v[0] - v[1], blue = v[2] - v[1];
    for (int c = 0; depth != GF_F32 && c < 3; c++)
        v[c] = v[c] * gf_full_value(depth) + 0.5f;
    const float green = v[1];
    for (int c = 0; kind != GF_TONE_ONLY && c < 3; c++)
        v[c] = green + (args->matrix[c][0] * red + args->matrix[c][1] * blue);
}

GF_INLINE uint32_t gf_adjust_sample(float result, gf_depth depth)
{
    return depth == GF_F32 ? gf_canonical_bits(result)
                           : (uint32_t)(int)gf_adjust_clamp(result, gf_full_value(depth));
}

GF_END_C

#endif
