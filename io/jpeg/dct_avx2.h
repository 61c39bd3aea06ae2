/*
 * The cosine transform of gpu/dct.h on two blocks at once. A vector holds a row of each, one in
 * either half.
 */
#ifndef GF_IO_JPEG_DCT_AVX2_H
#define GF_IO_JPEG_DCT_AVX2_H

#include <immintrin.h>

#include "io/jpeg/gpu/dct.h"

typedef int16_t gf_shorts __attribute__((vector_size(32), may_alias));
typedef int32_t gf_ints __attribute__((vector_size(32), may_alias));

/* A 32-bit value for each of a gf_shorts' lanes, or two 16-bit ones. */
typedef struct gf_wide {
    gf_ints low, high;
} gf_wide;

GF_INLINE gf_wide gf_interleave(gf_shorts a, gf_shorts b)
{
    return (gf_wide){(gf_ints)_mm256_unpacklo_epi16((__m256i)a, (__m256i)b),
                     (gf_ints)_mm256_unpackhi_epi16((__m256i)a, (__m256i)b)};
}

/* Of interleaved a and b: p a + q b. */
GF_INLINE gf_wide gf_dot(gf_wide pairs, int p, int q)
{
    const __m256i factors = _mm256_set1_epi32((int)((uint16_t)p | (unsigned)q << 16));
    return (gf_wide){(gf_ints)_mm256_madd_epi16((__m256i)pairs.low, factors),
                     (gf_ints)_mm256_madd_epi16((__m256i)pairs.high, factors)};
}

GF_INLINE gf_wide gf_wide_add(gf_wide a, gf_wide b)
{
    return (gf_wide){(gf_ints)_mm256_add_epi32((__m256i)a.low, (__m256i)b.low),
                     (gf_ints)_mm256_add_epi32((__m256i)a.high, (__m256i)b.high)};
}

GF_INLINE gf_wide gf_wide_subtract(gf_wide a, gf_wide b)
{
    return (gf_wide){(gf_ints)_mm256_sub_epi32((__m256i)a.low, (__m256i)b.low),
                     (gf_ints)_mm256_sub_epi32((__m256i)a.high, (__m256i)b.high)};
}

GF_INLINE gf_shorts gf_wrapping_add(gf_shorts a, gf_shorts b)
{
    return (gf_shorts)_mm256_add_epi16((__m256i)a, (__m256i)b);
}

GF_INLINE gf_shorts gf_narrow(gf_wide v, int bias, int shift)
{
    return (gf_shorts)_mm256_packs_epi32((__m256i)((v.low + bias) >> shift),
                                         (__m256i)((v.high + bias) >> shift));
}

GF_INLINE void gf_transpose_blocks(gf_shorts *v)
{
    __m256i twos[8], fours[8];
    for (int i = 0; i < 8; i += 2) {
        twos[i] = _mm256_unpacklo_epi16((__m256i)v[i], (__m256i)v[i + 1]);
        twos[i + 1] = _mm256_unpackhi_epi16((__m256i)v[i], (__m256i)v[i + 1]);
    }
    for (int i = 0; i < 8; i += 2) {
        const int from = i / 4 * 4 + i / 2 % 2;
        fours[i] = _mm256_unpacklo_epi32(twos[from], twos[from + 2]);
        fours[i + 1] = _mm256_unpackhi_epi32(twos[from], twos[from + 2]);
    }
    for (int i = 0; i < 4; i++) {
        v[2 * i] = (gf_shorts)_mm256_unpacklo_epi64(fours[i], fours[i + 4]);
        v[2 * i + 1] = (gf_shorts)_mm256_unpackhi_epi64(fours[i], fours[i + 4]);
    }
}

/* Output `i` of gf_dct_rotate(). Its factors are what it makes of unit vectors. */
GF_INLINE gf_wide gf_rotated(gf_wide pq, int i)
{
    int factors[2];
    gf_dct_rotate(factors, i == 0, i == 1);
    return gf_dot(pq, factors[0], factors[1]);
}

/* The same for gf_dct_odd(). */
GF_INLINE gf_wide gf_odd_part(gf_wide ab, gf_wide cd, int i)
{
    int factors[4];
    gf_dct_odd(factors, i == 0, i == 1, i == 2, i == 3);
    return gf_wide_add(gf_dot(ab, factors[0], factors[1]), gf_dot(cd, factors[2], factors[3]));
}

GF_INLINE void gf_forward_pass(gf_shorts *v, bool first)
{
    const int shift = first ? 11 : 15, half = 1 << (shift - 1);
    const gf_wide ab = gf_interleave(v[0] - v[7], v[1] - v[6]),
                  cd = gf_interleave(v[2] - v[5], v[3] - v[4]);
    const gf_shorts sums[] = {v[0] + v[7], v[1] + v[6], v[2] + v[5], v[3] + v[4]};
    const gf_shorts outer = sums[0] + sums[3], inner = sums[1] + sums[2];
    const gf_wide pq = gf_interleave(sums[0] - sums[3], sums[1] - sums[2]);
    v[0] = first ? (outer + inner) * 4 : (outer + inner + 2) >> 2;
    v[4] = first ? (outer - inner) * 4 : (outer - inner + 2) >> 2;
    for (int i = 0; i < 2; i++)
        v[2 + 4 * i] = gf_narrow(gf_rotated(pq, i), half, shift);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        v[1 + 2 * i] = gf_narrow(gf_odd_part(ab, cd, i), half, shift);
}

/* From samples that are centred on zero. */
GF_INLINE void gf_forward_blocks(gf_shorts *v)
{
    gf_transpose_blocks(v);
    gf_forward_pass(v, true);
    gf_transpose_blocks(v);
    gf_forward_pass(v, false);
}

/* As gf_interleave(), for a value alone and 8192 times as large. */
GF_INLINE gf_wide gf_widen(gf_shorts v)
{
    const gf_wide shifted = gf_interleave((gf_shorts){0}, v);
    return (gf_wide){shifted.low >> 3, shifted.high >> 3};
}

/* Sums overflow where those of libjpeg-turbo's x86 code do, so absurd blocks agree too. */
GF_INLINE void gf_inverse_pass(gf_shorts *v, bool first)
{
    const int shift = first ? 11 : 18;
    const gf_ints half = (gf_ints){0} + (1 << (shift - 1));
    const gf_wide pq = gf_interleave(v[2], v[6]), rounding = {half, half};
    const gf_wide sum = gf_wide_add(gf_widen(gf_wrapping_add(v[0], v[4])), rounding);
    const gf_wide difference =
        gf_wide_add(gf_widen((gf_shorts)_mm256_sub_epi16((__m256i)v[0], (__m256i)v[4])), rounding);
    const gf_wide turned[] = {gf_rotated(pq, 0), gf_rotated(pq, 1)};
    const gf_wide even[] = {gf_wide_add(sum, turned[0]), gf_wide_add(difference, turned[1]),
                            gf_wide_subtract(difference, turned[1]),
                            gf_wide_subtract(sum, turned[0])};

    const gf_wide sums = gf_interleave(gf_wrapping_add(v[1], v[5]), gf_wrapping_add(v[3], v[7]));
    const gf_wide ac = gf_dot(sums, 9633 - 3196, 9633), bd = gf_dot(sums, 9633, 9633 - 16069);
    const gf_wide outer = gf_interleave(v[1], v[7]), inner = gf_interleave(v[3], v[5]);
    const gf_wide odd[] = {gf_wide_add(ac, gf_dot(outer, 12299 - 7373, -7373)),
                           gf_wide_add(bd, gf_dot(inner, 25172 - 20995, -20995)),
                           gf_wide_add(ac, gf_dot(inner, -20995, 16819 - 20995)),
                           gf_wide_add(bd, gf_dot(outer, -7373, 2446 - 7373))};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        v[i] = gf_narrow(gf_wide_add(even[i], odd[i]), 0, shift);
        v[7 - i] = gf_narrow(gf_wide_subtract(even[i], odd[i]), 0, shift);
    }
}

#endif
