#include "io/colour/lab.h"

#include "core/pixel.h"

GF_INLINE float share_of_white(float t)
{
    const float knee = 6.0f / 29;
    return t > knee ? t * t * t : 3 * knee * knee * (t - 4.0f / 29);
}

/*
 * sRGB's curve, as a polynomial in the fourth root, which vectorises where pow() does not. It
 * interpolates at Chebyshev's nodes, and is off by less than a fifth of a 16-bit level.
 */
GF_INLINE float encode(float light)
{
    static const float terms[] = {0.0617343075f, -0.294247637f, 0.621002284f,  -0.825280017f,
                                  1.35457265f,   0.141958263f,  -0.0597390114f};
    light = light > 0 ? light : 0;
    light = light < 1 ? light : 1;
    const float root = sqrtf(sqrtf(light));
    float curved = terms[0];
    for (int k = 1; k < GF_COUNT(terms); k++)
        curved = curved * root + terms[k];
    return light <= 0.0031308f ? 12.92f * light : curved;
}

GF_INLINE void interleave(void *restrict to, const float *first, const float *second,
                          const float *third, int count, gf_depth depth, int channels)
{
    const float *planes[] = {first, second, third};
    for (int x = 0; x < count; x++)
        for (int c = 0; c < 3; c++)
            gf_store(to, x * channels + c, depth,
                     (uint32_t)(int)(planes[c][x] * gf_full_value(depth) + 0.5f));
}

GF_INLINE void store(void *to, gf_lab_planes rgb, gf_shape run, gf_depth depth)
{
    const int red = gf_is_bgr(run.layout) ? 2 : 0;
    if (gf_has_alpha(run.layout))
        interleave(to, rgb[red], rgb[1], rgb[2 - red], run.width, depth, 4);
    else
        interleave(to, rgb[red], rgb[1], rgb[2 - red], run.width, depth, 3);
}

void GF_ISA_NAME(gf_lab_to_srgb)(const gf_lab_space *space, gf_lab_planes planes, void *to,
                                 gf_shape run)
{
    const gf_lab_space s = *space;
    for (int i = 0; i < run.width; i++) {
        const float t = (planes[0][i] + 16) * (1.0f / 116);
        const float x = share_of_white(t + planes[1][i] * (1.0f / 500)), y = share_of_white(t);
        const float z = share_of_white(t - planes[2][i] * (1.0f / 200));
        for (int c = 0; c < 3; c++)
            planes[c][i] =
                s.weights[c][0] * x + s.weights[c][1] * y + s.weights[c][2] * z + s.weights[c][3];
    }
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < run.width; i++)
            planes[c][i] = encode(planes[c][i]);
    if (run.depth == GF_U8)
        store(to, planes, run, GF_U8);
    else
        store(to, planes, run, GF_U16);
}
