/* Eight pixels of 8-bit RGB in an AVX2 register. Compilers take three times as many shuffles. */
#ifndef GF_FILTERS_TRIPLES_H
#define GF_FILTERS_TRIPLES_H
#ifdef __AVX2__

#include <immintrin.h>
#include <stdint.h>

#include "core/compiler.h"

GF_INLINE __m256i gf_load_triples(const uint8_t *from)
{
    return _mm256_loadu2_m128i((const __m128i *)(from + 8), (const __m128i *)from);
}

/* A word for each pixel. Each byte of `order` picks one of the pixel's, or is 0x80 for zero. */
GF_INLINE __m256i gf_pick_from_triples(__m256i triples, uint32_t order)
{
    const __m256i starts = _mm256_mullo_epi32(_mm256_setr_epi32(0, 3, 6, 9, 4, 7, 10, 13),
                                              _mm256_set1_epi32(0x01010101));
    return _mm256_shuffle_epi8(triples, _mm256_add_epi32(starts, _mm256_set1_epi32((int)order)));
}

/* Stores the 12 bytes that `order` picks from each half. */
GF_INLINE void gf_store_triples(uint8_t *to, __m256i halves, __m128i order)
{
    const __m256i bytes =
        _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(halves, _mm256_broadcastsi128_si256(order)),
                                    _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7));
    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(bytes));
    _mm_storel_epi64((__m128i *)(to + 16), _mm256_extracti128_si256(bytes, 1));
}

#endif
#endif
