/*
 * A pixel depends on the one to its left, so along one row a vector holds one pixel and latency
 * sets the pace. Where it pays, eight rows go together instead: see diagonal.h.
 */
#include <string.h>

#include "io/png/diagonal.h"
#include "io/png/kernels.h"

#ifdef __SSE2__
#include <immintrin.h>

enum { LANES = 8 }; /* of 16 bits, for the bytes of the largest pixel */

GF_INLINE __m128i load_lanes(const uint8_t *bytes)
{
    return _mm_unpacklo_epi8(_mm_loadl_epi64((const __m128i *)bytes), _mm_setzero_si128());
}

GF_INLINE __m128i choose(__m128i mask, __m128i yes, __m128i no)
{
#ifdef __SSE4_1__
    return _mm_blendv_epi8(no, yes, mask);
#else
    return _mm_or_si128(_mm_and_si128(mask, yes), _mm_andnot_si128(mask, no));
#endif
}

/* Paeth's choice follows from where 3 * corner - left - up lies among left and up. */
GF_INLINE __m128i paeth_lanes(__m128i left, __m128i up, __m128i corner)
{
    __m128i known = _mm_sub_epi16(_mm_add_epi16(corner, corner), _mm_sub_epi16(up, corner));
    __asm__("" : "+x"(known)); /* or the compiler reorders the sum, and more of it waits for left */
    const __m128i pivot = _mm_sub_epi16(known, left);
    const __m128i low = _mm_min_epi16(left, up), high = _mm_max_epi16(left, up);
    return choose(_mm_cmpgt_epi16(pivot, low), choose(_mm_cmpgt_epi16(high, pivot), corner, low),
                  high);
}

/* A whole number of pixels of any size. */
enum { BLOCK = 48 };

/*
 * Once a pixel repeats the one above it, Paeth predicts that the next will too. So a block with
 * nothing to add is a copy, as most of a screenshot is.
 */
GF_INLINE bool repeats_above(const uint8_t *differences, __m128i left, __m128i corner, size_t step)
{
    static const uint8_t zeros[BLOCK];
    uint64_t first;
    memcpy(&first, differences, sizeof first);
    const unsigned unlike = ~_mm_movemask_epi8(_mm_cmpeq_epi16(left, corner));
    return first == 0 && unlike << (32 - 2 * step) == 0 && memcmp(differences, zeros, BLOCK) == 0;
}

/* Returns where it stopped. Spare lanes store rubbish, which later pixels overwrite. */
GF_INLINE size_t restore_in_lanes(gf_png_filter filter, uint8_t *row, const uint8_t *differences,
                                  const uint8_t *above, size_t begin, size_t end, size_t step)
{
    __m128i left = _mm_setzero_si128(), corner = left;
    size_t i = begin;
    if (i > 0 && i + LANES <= end) {
        left = load_lanes(row + i - step);
        corner = load_lanes(above + i - step);
    }
    while (i + LANES <= end) {
        if (filter == GF_PNG_PAETH && i + BLOCK + LANES <= end &&
            repeats_above(differences + i, left, corner, step)) {
            memcpy(row + i, above + i, BLOCK);
            i += BLOCK;
            left = corner = load_lanes(above + i - step);
            continue;
        }
        for (const size_t stop = GF_MIN(i + BLOCK, end - LANES + 1); i < stop; i += step) {
            const __m128i up = load_lanes(above + i);
            const __m128i prediction = filter == GF_PNG_SUB ? left
                                       : filter == GF_PNG_PAETH
                                           ? paeth_lanes(left, up, corner)
                                           : _mm_srli_epi16(_mm_add_epi16(left, up), 1);
            left = _mm_add_epi8(prediction, load_lanes(differences + i));
            corner = up;
            _mm_storel_epi64((__m128i *)(row + i), _mm_packus_epi16(left, left));
        }
    }
    return i;
}
#else
#define restore_in_lanes(...) begin
#endif

GF_INLINE void restore(gf_png_filter filter, uint8_t *restrict row, const uint8_t *differences,
                       const uint8_t *above, size_t begin, size_t end, size_t step)
{
    size_t i = restore_in_lanes(filter, row, differences, above, begin, end, step);
    for (; i < step; i++)
        row[i] = differences[i] + gf_png_predict(filter, 0, above[i], 0);
    for (; i < end; i++)
        row[i] = differences[i] + gf_png_predict(filter, row[i - step], above[i], above[i - step]);
}

static void restore_row(const gf_view *band, const gf_view *filtered, int y,
                        const uint8_t *first_above, size_t begin, size_t end)
{
    const uint8_t *differences = gf_row(filtered, y) + 1;
    const uint8_t *above = y > filtered->top ? gf_row(band, y - 1) : first_above;
    uint8_t *restrict row = gf_row(band, y);
    const int pixel_bytes = gf_pixel_bytes(band->shape);
    switch (differences[-1]) {
    case GF_PNG_SUB:
        restore(GF_PNG_SUB, row, differences, above, begin, end, pixel_bytes);
        break;
    case GF_PNG_UP:
        for (size_t i = begin; i < end; i++)
            row[i] = differences[i] + above[i];
        break;
    case GF_PNG_AVERAGE:
        restore(GF_PNG_AVERAGE, row, differences, above, begin, end, pixel_bytes);
        break;
    case GF_PNG_PAETH:
        restore(GF_PNG_PAETH, row, differences, above, begin, end, pixel_bytes);
        break;
    default:
        memcpy(row + begin, differences + begin, end - begin);
    }
}

void GF_ISA_NAME(gf_png_unfilter)(const gf_view *band, const gf_view *filtered,
                                  const uint8_t *above, size_t begin, size_t end)
{
    const size_t step = gf_pixel_bytes(band->shape);
    for (int y = filtered->top; y < filtered->bottom;) {
        if (!diagonal_pays(filtered, y, begin, end)) {
            restore_row(band, filtered, y++, above, begin, end);
            continue;
        }
        /* The corners on either side of the diagonal's sweep go row by row. */
        const size_t start = begin + DIAGONAL_ROWS * step;
        for (int i = 0; i < DIAGONAL_ROWS; i++)
            restore_row(band, filtered, y + i, above, begin, start - i * step);
        const uint8_t *up = y > filtered->top ? gf_row(band, y - 1) : above;
        const size_t stop = step == 3 ? sweep_diagonal(band, filtered, y, up, start, end, 3)
                                      : sweep_diagonal(band, filtered, y, up, start, end, 4);
        for (int i = 0; i < DIAGONAL_ROWS; i++)
            restore_row(band, filtered, y++, above, stop - i * step, end);
    }
}
