/* Vectors of the including file's `gf_real`, as wide as the instruction level allows. */
#ifndef GF_FILTERS_LINEAR_LANES_H
#define GF_FILTERS_LINEAR_LANES_H

#include "core/unroll.h"
#include "filters/linear/formula.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined __AVX512F__
#define VECTOR_BYTES 64
#elif defined __AVX2__
#define VECTOR_BYTES 32
#else
/* A vector holds whole pixels, even if that takes two registers. */
#define VECTOR_BYTES (4 * sizeof(gf_real))
#endif

#define UNROLLED GF_UNROLL(16)

enum { LANES = VECTOR_BYTES / sizeof(gf_real) };

typedef gf_real lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t int_lanes __attribute__((vector_size(LANES * sizeof(int32_t))));
#if GF_REAL_BITS == 64
typedef int64_t lane_mask __attribute__((vector_size(VECTOR_BYTES)));
#else
typedef int_lanes lane_mask;
#endif

GF_INLINE lanes splat(gf_real value)
{
    return value - (lanes){0};
}

GF_INLINE lanes only_where(lane_mask mask, lanes values)
{
    return (lanes)(mask & (lane_mask)values);
}

GF_INLINE lanes load_lanes(const void *from)
{
    lanes vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

/* These two are for pixels of 2 or 4 channels. */
GF_INLINE lanes with_alpha(lanes color, lanes alpha, int channels)
{
#if GF_REAL_BITS == 32 && defined __AVX2__ && !defined __AVX512F__
    return channels == 2 ? _mm256_blend_ps(color, alpha, 0xAA)
                         : _mm256_blend_ps(color, alpha, 0x88);
#else
    lane_mask is_alpha = {0};
    UNROLLED
    for (int i = 0; i < LANES; i++)
        is_alpha[i] = i % channels == channels - 1 ? -1 : 0;
    return (lanes)((is_alpha & (lane_mask)alpha) | (~is_alpha & (lane_mask)color));
#endif
}

GF_INLINE lanes spread_alpha(lanes pixels, int channels)
{
    lanes alpha = {0};
    UNROLLED
    for (int i = 0; i < LANES; i++)
        alpha[i] = pixels[i | (channels - 1)];
    return alpha;
}

#if defined __SSE2__ && !defined __FMA__
/*
 * The product of two floats is exact in double. If an inexact sum is then given an odd last bit, it
 * cannot pass for a tie, and so rounds to the float that a fused operation would give.
 */
GF_INLINE __m128 fuse_low_pair(__m128 sum, __m128 weight, __m128 term)
{
    const __m128d a = _mm_cvtps_pd(weight) * _mm_cvtps_pd(term), b = _mm_cvtps_pd(sum);
    const __m128d total = a + b, from_b = total - a, lost = (a - (total - from_b)) + (b - from_b);
    const __m128i inexact =
        _mm_srli_epi64((__m128i)_mm_cmpgt_pd(lost * lost, _mm_setzero_pd()), 63);
    const __m128i too_far = _mm_srli_epi64((__m128i)_mm_xor_pd(total, lost), 63) & inexact;
    return _mm_cvtpd_ps((__m128d)(((__m128i)total - too_far) | inexact));
}

static __attribute__((noinline, unused)) __m128 fuse(__m128 sum, __m128 weight, __m128 term)
{
    return _mm_movelh_ps(fuse_low_pair(sum, weight, term),
                         fuse_low_pair(_mm_movehl_ps(sum, sum), _mm_movehl_ps(weight, weight),
                                       _mm_movehl_ps(term, term)));
}
#endif

/* gf_add_product() in each lane. */
GF_INLINE lanes add_products(lanes sum, lanes weight, lanes term)
{
#if GF_REAL_BITS == 64
    return sum + weight * term;
#elif defined __AVX512F__
    return _mm512_fmadd_ps(weight, term, sum);
#elif defined __AVX2__
    return _mm256_fmadd_ps(weight, term, sum);
#elif defined __SSE2__ && !defined __FMA__
    return fuse(sum, weight, term);
#else
    for (int i = 0; i < LANES; i++)
        sum[i] = gf_add_product(sum[i], weight[i], term[i]);
    return sum;
#endif
}

GF_INLINE lanes load_values(const uint8_t *row, ptrdiff_t first, gf_depth depth)
{
    if (depth == GF_F32)
        return load_lanes(row + first * sizeof(float));
    int_lanes levels = {0};
    UNROLLED
    for (int i = 0; i < LANES; i++)
        levels[i] = (int32_t)gf_load(row, first + i, depth);
    return __builtin_convertvector(levels, lanes);
}

#if GF_REAL_BITS == 32 && defined __AVX2__
/* Float sums are far inside the range of an int, so packing can do the saturating. */
GF_INLINE void store_four_as_bytes(uint8_t *to, const lanes *values)
{
    int_lanes v[4];
    UNROLLED
    for (int k = 0; k < 4; k++)
        v[k] = __builtin_convertvector(values[k] + 0.5f, int_lanes);
#ifdef __AVX512F__
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32((__m512i)v[0], (__m512i)v[1]),
                                              _mm512_packs_epi32((__m512i)v[2], (__m512i)v[3]));
    _mm512_storeu_si512(to, _mm512_permutexvar_epi32(order, bytes));
#else
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32((__m256i)v[0], (__m256i)v[1]),
                                              _mm256_packs_epi32((__m256i)v[2], (__m256i)v[3]));
    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(bytes, order));
#endif
}
#endif

/* Stores `count` vectors, a multiple of four, as samples. */
GF_INLINE void store_values(uint8_t *row, ptrdiff_t first, const lanes *values, int count,
                            gf_depth depth)
{
#if GF_REAL_BITS == 32 && defined __AVX2__
    if (depth == GF_U8) {
        for (int k = 0; k < count; k += 4)
            store_four_as_bytes(row + first + k * LANES, values + k);
        return;
    }
#endif
    for (int i = 0; i < count * LANES; i++)
        gf_store_value(row, first + i, depth, (float)((const gf_real *)values)[i]);
}

#endif
