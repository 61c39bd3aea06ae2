/* Prefix sums of interleaved channels: to[i] = from[i] + to[i - channels]. */
#ifndef GF_FILTERS_BOX_PREFIX_H
#define GF_FILTERS_BOX_PREFIX_H

#include <stdint.h>

#include "core/compiler.h"

#ifdef __AVX2__
#include <immintrin.h>

#ifdef __AVX512F__
enum { GF_PREFIX_LANES = 16 };
#else
enum { GF_PREFIX_LANES = 8 };
#endif

typedef int gf_lanes __attribute__((vector_size(4 * GF_PREFIX_LANES)));
typedef unsigned gf_sums __attribute__((vector_size(4 * GF_PREFIX_LANES), aligned(4), may_alias));

GF_INLINE gf_sums gf_permute(gf_sums sums, gf_lanes index)
{
#ifdef __AVX512F__
    return (gf_sums)_mm512_permutexvar_epi32((__m512i)index, (__m512i)sums);
#else
    return (gf_sums)_mm256_permutevar8x32_epi32((__m256i)sums, (__m256i)index);
#endif
}

/* Does the whole vectors, each by doubling, and returns how many sums that was. */
GF_INLINE int gf_prefix_vectors(uint32_t *to, const uint32_t *from, int count, int channels)
{
    gf_lanes lane, last_of_channel;
    for (int i = 0; i < GF_PREFIX_LANES; i++) {
        lane[i] = i;
        last_of_channel[i] = GF_PREFIX_LANES - channels + i % channels;
    }
    gf_sums sums = {0};
    int done = 0;
    for (; done + GF_PREFIX_LANES <= count; done += GF_PREFIX_LANES) {
        gf_sums own = *(const gf_sums *)(from + done);
        for (int shift = channels; shift < GF_PREFIX_LANES; shift *= 2)
            own += gf_permute(own, lane - shift) & (gf_sums)(lane >= shift);
        sums = own + gf_permute(sums, last_of_channel);
        *(gf_sums *)(to + done) = sums;
    }
    return done;
}
#endif

GF_INLINE void gf_prefix_sums_32(uint32_t *restrict to, const uint32_t *from, int count,
                                 int channels)
{
    int i = 0;
#ifdef __AVX2__
    i = gf_prefix_vectors(to, from, count, channels);
#endif
    for (; i < channels; i++)
        to[i] = from[i];
    for (; i < count; i++)
        to[i] = from[i] + to[i - channels];
}

GF_INLINE void gf_prefix_sums_64(uint64_t *restrict to, const uint64_t *from, int count,
                                 int channels)
{
    uint64_t sum[4] = {0};
    for (int i = 0; i < count; i += channels)
        for (int c = 0; c < channels; c++)
            to[i + c] = sum[c] += from[i + c];
}

#endif
