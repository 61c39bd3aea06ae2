/*
 * Elementary functions that give the same bits under a C compiler, nvcc and NVRTC.
 *
 * They use only what IEEE 754 defines exactly, and never let the sign or payload of a NaN reach a
 * number. They select rather than branch, so that loops over them vectorise. All polynomials are
 * Taylor series. Most stay in float, since double is slow on most GPUs.
 */
#ifndef GF_FILTERS_EXPR_ELEMENTARY_H
#define GF_FILTERS_EXPR_ELEMENTARY_H

#include "core/pixel.h"

/* For the paths that few arguments take. */
#ifdef __CUDACC__
#define GF_RARE static inline __host__ __device__ __noinline__
#else
#define GF_RARE static __attribute__((noinline, unused))
#endif

#define GF_PI 3.14159265358979323846
#define GF_LN2 0.69314718055994530942
#define GF_NAN gf_bits_float(0x7FC00000)
#define GF_INFINITY gf_bits_float(0x7F800000)

/* Adding this rounds a float below 2^22 to a whole number, and leaves that in the low bits. */
#define GF_ROUNDER 12582912.0f

/* ln 2 in two parts; the first is short enough to multiply by any exponent exactly. */
#define GF_LN2_HEAD 0x1.62e4p-1f
#define GF_LN2_TAIL ((float)(GF_LN2 - GF_LN2_HEAD))

GF_INLINE uint32_t gf_sign_bit(float x)
{
    return gf_float_bits(x) & 0x80000000;
}

GF_INLINE float gf_flip_sign(float x, uint32_t sign_bit)
{
    return gf_bits_float(gf_float_bits(x) ^ sign_bit);
}

/* A NaN passes through. */
GF_INLINE float gf_limit(float x, float low, float high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

/* An angle as a count of quarter turns, modulo 4, and what is left: at most an eighth of a turn. */
typedef struct gf_angle {
    float rest;
    uint32_t quarters;
} gf_angle;

GF_INLINE bool gf_is_large_angle(float x)
{
    return fabsf(x) > 12800.0f;
}

/* Cody and Waite's way: pi/2 in pieces of 11 bits, whose products with `k` are exact. */
GF_INLINE gf_angle gf_reduce_small(float x)
{
    const float shifted = x * (float)(2 / GF_PI) + GF_ROUNDER, k = shifted - GF_ROUNDER;
    const float exact = (x - k * 0x1.92p+0f) - k * 0x1.fb4p-12f, third = k * 0x1.444p-24f;
    const float head = exact - third, lost = third - (exact - head);
    const gf_angle angle = {head - (lost + k * 0x1.68c234p-39f), gf_float_bits(shifted)};
    return angle;
}

/* 64 bits of 2/pi, from `first` onwards, where bit 32 is worth one half. */
GF_INLINE uint64_t gf_two_over_pi(uint32_t first)
{
    const uint64_t a = 0x00000000A2F9836E, b = 0x4E441529FC2757D1, c = 0xF534DDC0DB629599,
                   d = 0x3C439041FE5163AB;
    const uint64_t high = first < 64 ? a : first < 128 ? b : first < 192 ? c : d;
    const uint64_t low = first < 64 ? b : first < 128 ? c : first < 192 ? d : 0;
    return high << first % 64 | low >> 1 >> (63 - first % 64);
}

/* Payne and Hanek's way: multiply by just the bits of 2/pi that neither make whole turns nor are
 * too small to matter. */
GF_RARE gf_angle gf_reduce_large(float x)
{
    const uint32_t bits = gf_float_bits(x), first = (bits >> 23 & 0xFF) - 120;
    const uint64_t digits = (bits & 0x7FFFFF) | 0x800000;
    uint64_t turns = digits * gf_two_over_pi(first); /* in 2^-64ths */
    turns += digits * (gf_two_over_pi(first + 64) >> 32) >> 32;
    turns = x < 0 ? 0 - turns : turns;
    const float rest = (float)((double)(int64_t)(turns << 2) * (GF_PI * 0x1p-65));
    const gf_angle angle = {rest + (x - x), (uint32_t)((turns >> 61) + 1) >> 1};
    return angle;
}

GF_INLINE gf_angle gf_reduce(float x)
{
    return gf_is_large_angle(x) ? gf_reduce_large(x) : gf_reduce_small(x);
}

/* sin(r) / r - 1 for z = r * r, and so sinh(r) / r - 1 for z = -r * r. */
GF_INLINE float gf_sin_series(float z)
{
    return z * (-1.0f / 6 + z * (1.0f / 120 + z * (-1.0f / 5040 + z * (1.0f / 362880))));
}

GF_INLINE float gf_cos_series(float z)
{
    const float tail = 1.0f / 24 + z * (-1.0f / 720 + z * (1.0f / 40320 + z * (-1.0f / 3628800)));
    return z * (-0.5f + z * tail);
}

GF_INLINE float gf_sin_of(gf_angle angle)
{
    const float r = angle.rest, z = r * r;
    const float sine = z == 0 ? r : r + r * gf_sin_series(z), cosine = 1 + gf_cos_series(z);
    return gf_flip_sign(angle.quarters & 1 ? cosine : sine, angle.quarters >> 1 << 31);
}

GF_INLINE float gf_cos_of(gf_angle angle)
{
    angle.quarters++;
    return gf_sin_of(angle);
}

GF_INLINE float gf_tan_of(gf_angle angle)
{
    return gf_sin_of(angle) / gf_cos_of(angle);
}

GF_INLINE float gf_atan2(float y, float x)
{
    const bool steep = fabsf(y) > fabsf(x);
    const float shorter = fabsf(steep ? x : y), longer = fabsf(steep ? y : x);
    const float slope = shorter != longer ? shorter / longer : longer == 0 ? 0.0f : 1.0f;

    /* Slopes over one half are measured from the diagonal. */
    const bool diagonal = slope > 0.5f;
    const float t = diagonal ? (slope - 1) / (slope + 1) : slope, z = t * t;
    float series =
        1.0f / 13 + z * (-1.0f / 15 + z * (1.0f / 17 + z * (-1.0f / 19 + z * (1.0f / 21))));
    series =
        -1.0f / 3 + z * (0.2f + z * (-1.0f / 7 + z * (1.0f / 9 + z * (-1.0f / 11 + z * series))));
    float angle = (diagonal ? (float)(GF_PI / 4) : 0.0f) + (t + t * z * series);

    angle = steep ? (float)(GF_PI / 2) - angle : angle;
    angle = gf_sign_bit(x) ? (float)GF_PI - angle : angle;
    return gf_flip_sign(angle, gf_sign_bit(y));
}

/* The other leg of a right triangle whose hypotenuse is 1. */
GF_INLINE float gf_other_leg(float leg)
{
    return sqrtf((1 - leg) * (1 + leg));
}

/* 2^k for the k in `shifted`, in two factors, so that a product can overflow or be subnormal. */
GF_INLINE float gf_half_of_power(float shifted, uint32_t which)
{
    const uint32_t biased = gf_float_bits(shifted) - gf_float_bits(GF_ROUNDER) + 2 * 127;
    return gf_bits_float((biased + which) >> 1 << 23);
}

/* e^x * 2^doublings. */
GF_INLINE float gf_scaled_exp(float x, float doublings)
{
    x = gf_limit(x, -110.0f, 110.0f);
    const float shifted = x * (float)(1 / GF_LN2) + GF_ROUNDER, k = shifted - GF_ROUNDER;
    const float r = (x - k * GF_LN2_HEAD) - k * GF_LN2_TAIL;
    const float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    const float series = 1 + (r + r * r * (0.5f + r * (1.0f / 6 + r * tail)));
    return series * gf_half_of_power(shifted + doublings, 0) *
           gf_half_of_power(shifted + doublings, 1);
}

GF_INLINE float gf_exp(float x)
{
    return gf_scaled_exp(x, -0.0f);
}

GF_INLINE float gf_cosh(float x)
{
    const float half = gf_scaled_exp(fabsf(x), -1);
    return half + 0.25f / half;
}

GF_INLINE float gf_sinh(float x)
{
    const float size = fabsf(x), half = gf_scaled_exp(size, -1);
    const float near_zero = size + size * gf_sin_series(-size * size);
    return gf_flip_sign(size < 0.875f ? near_zero : half - 0.25f / half, gf_sign_bit(x));
}

GF_INLINE float gf_tanh(float x)
{
    x = gf_limit(x, -20.0f, 20.0f);
    return gf_sinh(x) / gf_cosh(x);
}

GF_INLINE float gf_sigmoid(float x)
{
    const float small = gf_exp(-fabsf(x));
    return (x < 0 ? small : 1.0f) / (1 + small);
}

/* A positive, finite number as fraction * 2^exponent, with the fraction within sqrt(2) of 1. */
typedef struct gf_parts {
    float fraction, exponent;
} gf_parts;

GF_INLINE gf_parts gf_split(float x)
{
    const uint32_t one = 0x3F800000, root_half = 0x3F3504F3;
    const bool subnormal = x < 0x1p-126f;
    const uint32_t bits = gf_float_bits(subnormal ? x * 0x1p23f : x) + (one - root_half);
    const gf_parts parts = {gf_bits_float((bits & 0x7FFFFF) + root_half),
                            (float)(int)(bits >> 23) - (subnormal ? 150.0f : 127.0f)};
    return parts;
}

GF_INLINE bool gf_has_finite_log(float x)
{
    return (x > 0) & (x < GF_INFINITY);
}

/* The logarithm of any other number, in any base. */
GF_INLINE float gf_special_log(float x)
{
    return x == 0 ? -GF_INFINITY : x < 0 ? GF_NAN : x;
}

/* From log(1 + f) = 2 atanh(f / (2 + f)). */
GF_INLINE float gf_log(float x)
{
    const gf_parts parts = gf_split(x);
    const float f = parts.fraction - 1, s = f / (2 + f), z = s * s;
    const float series = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    const float small = f - (s * (f - series) - parts.exponent * GF_LN2_TAIL);
    return gf_has_finite_log(x) ? parts.exponent * GF_LN2_HEAD + small : gf_special_log(x);
}

/* This and the next keep about 38 bits: powers need them, and they make log10(1000) exactly 3. */
GF_INLINE double gf_wide_log2(float x)
{
    const gf_parts parts = gf_split(x);
    const double s = (parts.fraction - 1.0) / (parts.fraction + 1.0), z = s * s;
    const double tail = 1.0 / 7 + z * (1.0 / 9 + z * (1.0 / 11 + z * (1.0 / 13)));
    const double series = 1 + z * (1.0 / 3 + z * (1.0 / 5 + z * tail));
    const float whole = gf_has_finite_log(x) ? parts.exponent : gf_special_log(x);
    return whole + s * series * (2 / GF_LN2);
}

GF_INLINE float gf_wide_exp2(double x)
{
    const float narrow = (float)x, shifted = gf_limit(narrow, -200.0f, 200.0f) + GF_ROUNDER;
    const double r = (x - (shifted - GF_ROUNDER)) * GF_LN2;
    double series = 1.0 / 720 + r * (1.0 / 5040 + r * (1.0 / 40320 + r * (1.0 / 362880)));
    series =
        1 + r * (1 + r * (0.5 + r * (1.0 / 6 + r * (1.0 / 24 + r * (1.0 / 120 + r * series)))));
    const float power =
        (float)(series * gf_half_of_power(shifted, 0) * gf_half_of_power(shifted, 1));
    return narrow < -200 ? 0.0f : narrow > 200 ? GF_INFINITY : power;
}

/* With the special cases of C's pow(). */
GF_INLINE float gf_pow(float x, float y)
{
    const bool whole = floorf(y) == y, odd = whole & (2 * floorf(y / 2) != y);
    const bool one = (y == 0) | (x == 1) | ((x == -1) & whole);
    const bool imaginary = (x < 0) & (x > -GF_INFINITY) & !whole;
    const float power = gf_wide_exp2(y * gf_wide_log2(fabsf(x)));
    return gf_flip_sign(imaginary ? GF_NAN : one ? 1.0f : power, odd ? gf_sign_bit(x) : 0);
}

GF_INLINE float gf_cbrt(float x)
{
    return gf_flip_sign(gf_wide_exp2(gf_wide_log2(fabsf(x)) * (1.0 / 3)), gf_sign_bit(x));
}

GF_INLINE float gf_hypot(float x, float y)
{
    const float length = (float)sqrt((double)x * x + (double)y * y);
    return fabsf(x) == GF_INFINITY || fabsf(y) == GF_INFINITY ? GF_INFINITY : length;
}

/* Whether the remainder of x / y is beyond gf_plain_mod(), whose product must be exact. */
GF_INLINE bool gf_is_hard_mod(float x, float y)
{
    return fabsf(x) > fabsf(y) * 0x1p28f || fabsf(y) == GF_INFINITY;
}

GF_INLINE float gf_plain_mod(float x, float y)
{
    return (float)(x - floor((double)x / y) * y);
}

GF_RARE float gf_hard_mod(float x, float y)
{
    const float rest = fmodf(x, y);
    return rest == 0 ? 0.0f : (rest < 0) == (y < 0) ? rest : rest + y;
}

/* The remainder that has the sign of `y`. */
GF_INLINE float gf_mod(float x, float y)
{
    return gf_is_hard_mod(x, y) ? gf_hard_mod(x, y) : gf_plain_mod(x, y);
}

#endif
