/*
 * Unfilters eight rows at once, for unfilter_cpu.c. Each row keeps one pixel behind the row above,
 * so the eight pixels of a diagonal depend only on the two diagonals before, and fill a vector.
 */
#ifndef GF_IO_PNG_DIAGONAL_H
#define GF_IO_PNG_DIAGONAL_H

#include <string.h>

#include "core/image.h"
#include "io/png/filter.h"

enum { DIAGONAL_ROWS = 8 };

#ifdef __AVX2__
#include <immintrin.h>

/* Alone, a row is slow if its filter has a long chain, unless it mostly repeats the one above. */
GF_INLINE bool is_slow_row(const uint8_t *row, size_t begin, size_t end)
{
    enum { SAMPLES = 8 };
    int busy = 0;
    for (size_t i = 0; row[0] == GF_PNG_PAETH && i < SAMPLES; i++) {
        uint64_t word;
        memcpy(&word, row + 1 + begin + (end - begin) * i / SAMPLES, sizeof word);
        busy += word != 0;
    }
    return row[0] == GF_PNG_AVERAGE || busy >= SAMPLES / 4;
}

/* Pixels must also nearly fill four bytes. */
GF_INLINE bool diagonal_pays(const gf_view *filtered, int y, size_t begin, size_t end)
{
    const int step = gf_pixel_bytes(filtered->shape);
    if ((step != 3 && step != 4) || end - begin < 128 || y + DIAGONAL_ROWS > filtered->bottom ||
        !is_slow_row(gf_row(filtered, y), begin, end))
        return false;
    int slow_rows = 1;
    for (int i = 1; i < DIAGONAL_ROWS; i++)
        slow_rows += is_slow_row(gf_row(filtered, y + i), begin, end);
    return slow_rows >= 3;
}

/* Four bytes for each row. */
typedef union diagonal {
    __m256i all;
    uint32_t pixels[DIAGONAL_ROWS];
} diagonal;

/* With the neighbours that a filter ignores set to zero, Paeth's predictor is that filter's too. */
typedef struct diagonal_masks {
    diagonal left, up, corner, average;
} diagonal_masks;

GF_INLINE __m256i distance(__m256i a, __m256i b)
{
    return _mm256_sub_epi8(_mm256_max_epu8(a, b), _mm256_min_epu8(a, b));
}

GF_INLINE __m256i at_most(__m256i a, __m256i b)
{
    return _mm256_cmpeq_epi8(_mm256_min_epu8(a, b), a);
}

/* Follows gf_png_paeth. */
GF_INLINE __m256i predict(const diagonal_masks *masks, __m256i left, __m256i up, __m256i corner)
{
    const __m256i mean = ~_mm256_avg_epu8(~left, ~up) & masks->average.all; /* rounded down */
    left &= masks->left.all;
    up &= masks->up.all;
    corner &= masks->corner.all;
    const __m256i to_left = distance(up, corner), to_up = distance(left, corner);
    const __m256i to_corner =
        distance(to_left, to_up) | _mm256_cmpeq_epi8(at_most(corner, left), at_most(corner, up));
    const __m256i nearer = _mm256_blendv_epi8(up, left, at_most(to_left, to_up));
    return mean |
           _mm256_blendv_epi8(corner, nearer, at_most(_mm256_min_epu8(to_left, to_up), to_corner));
}

/* Between four pixels of rows i and i + 4 in each vector, and a diagonal in each. */
GF_INLINE void transpose(__m256i *v)
{
    const __m256i a = _mm256_unpacklo_epi32(v[0], v[1]), b = _mm256_unpackhi_epi32(v[0], v[1]);
    const __m256i c = _mm256_unpacklo_epi32(v[2], v[3]), d = _mm256_unpackhi_epi32(v[2], v[3]);
    v[0] = _mm256_unpacklo_epi64(a, c);
    v[1] = _mm256_unpackhi_epi64(a, c);
    v[2] = _mm256_unpacklo_epi64(b, d);
    v[3] = _mm256_unpackhi_epi64(b, d);
}

/*
 * Row `y` is restored up to byte `at`, and each of the next to one pixel less. Returns where that
 * holds again. Spare lanes store rubbish, which later pixels overwrite.
 */
GF_INLINE size_t sweep_diagonal(const gf_view *band, const gf_view *filtered, int y,
                                const uint8_t *above, size_t at, size_t end, int step)
{
    const uint8_t *in = gf_row(filtered, y) + 1;
    uint8_t *out = gf_row(band, y);
    const ptrdiff_t in_skew = filtered->stride - step, out_skew = band->stride - step;
    diagonal_masks masks;
    diagonal last, corners;
    for (int i = 0; i < DIAGONAL_ROWS; i++) {
        const int filter = *gf_row(filtered, y + i);
        masks.corner.pixels[i] = -(filter == GF_PNG_PAETH);
        masks.left.pixels[i] = -(filter == GF_PNG_PAETH || filter == GF_PNG_SUB);
        masks.up.pixels[i] = -(filter == GF_PNG_PAETH || filter == GF_PNG_UP);
        masks.average.pixels[i] = -(filter == GF_PNG_AVERAGE);
        const uint8_t *pixel = out + i * out_skew + at - step;
        memcpy(&last.pixels[i], pixel, 4);
        memcpy(&corners.pixels[i], i ? pixel - band->stride : above + at - step, 4);
    }

    const __m256i spread = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1));
    const __m256i gather = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
    const __m256i down_a_row = _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6);
    __m256i left = last.all, corner = corners.all, v[4];
    for (; at + sizeof(__m128i) <= end; at += 4 * step) {
        for (int i = 0; i < 4; i++) {
            v[i] = _mm256_loadu2_m128i((const void *)(in + (i + 4) * in_skew + at),
                                       (const void *)(in + i * in_skew + at));
            v[i] = step == 3 ? _mm256_shuffle_epi8(v[i], spread) : v[i];
        }
        transpose(v);
        for (int i = 0; i < 4; i++) {
            int32_t first;
            memcpy(&first, above + at + i * step, sizeof first);
            const __m256i up = _mm256_blend_epi32(_mm256_permutevar8x32_epi32(left, down_a_row),
                                                  _mm256_set1_epi32(first), 1);
            v[i] = left = _mm256_add_epi8(v[i], predict(&masks, left, up, corner));
            corner = up;
        }
        transpose(v);
        for (int i = 0; i < 4; i++)
            _mm256_storeu2_m128i((void *)(out + (i + 4) * out_skew + at),
                                 (void *)(out + i * out_skew + at),
                                 step == 3 ? _mm256_shuffle_epi8(v[i], gather) : v[i]);
    }
    return at;
}
#else
#define diagonal_pays(...) false
#define sweep_diagonal(band, filtered, y, above, at, end, step) ((void)(above), (at))
#endif

#endif
