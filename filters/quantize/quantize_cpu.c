#include "filters/planes.h"
#include "filters/quantize/diffuse.h"

#ifdef __AVX2__
#include <immintrin.h>

/* gf_nearest_point(), for whole units. */
GF_INLINE int nearest_point(const uint32_t *points, int count, uint32_t point)
{
    const __m256i wanted = _mm256_set1_epi32((int)point);
    __m256i best = _mm256_set1_epi32(-1), index = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    for (int i = 0; i < count; i += GF_LIST_UNIT) {
        const __m256i listed = _mm256_loadu_si256((const __m256i *)(points + i));
        const __m256i d =
            _mm256_sub_epi8(_mm256_max_epu8(listed, wanted), _mm256_min_epu8(listed, wanted));
        const __m256i even = _mm256_and_si256(d, _mm256_set1_epi16(0xFF));
        const __m256i odd = _mm256_srli_epi16(d, 8);
        const __m256i squares =
            _mm256_add_epi32(_mm256_madd_epi16(even, even), _mm256_madd_epi16(odd, odd));
        best = _mm256_min_epu32(best, _mm256_or_si256(_mm256_slli_epi32(squares, 8), index));
        index = _mm256_add_epi32(index, _mm256_set1_epi32(GF_LIST_UNIT));
    }
    __m128i half = _mm_min_epu32(_mm256_castsi256_si128(best), _mm256_extracti128_si256(best, 1));
    half = _mm_min_epu32(half, _mm_shuffle_epi32(half, 0x4E));
    return _mm_cvtsi128_si32(_mm_min_epu32(half, _mm_shuffle_epi32(half, 0xB1))) & 0xFF;
}
#else
#define nearest_point gf_nearest_point
#endif

GF_INLINE int search_list(const gf_color_search *search, uint32_t list, uint32_t point)
{
    const int start = (int)(list >> 8), count = (int)(list & 0xFF) * GF_LIST_UNIT;
    return search
        ->listed_entries[start + nearest_point(search->listed_points + start, count, point)];
}

static inline int search_cell(const gf_color_search *search, uint32_t point)
{
    return search_list(search, search->cells[gf_cell_of(point)], point);
}

GF_INLINE void find_points(uint32_t *restrict points, const gf_planes *p, int count, bool alpha)
{
    for (int i = 0; i < count; i++) {
        gf_rgba pixel = gf_colors_at(p, i, 3);
        pixel.v[GF_ALPHA] = p->v[GF_ALPHA][i];
        points[i] = gf_point_of(pixel, alpha);
    }
}

static void map_batch(const gf_call *call, int x, int y, int count, bool ordered)
{
    const gf_color_search *search = call->table;
    uint32_t points[GF_BATCH], cells[GF_BATCH];
    gf_planes p;
    gf_load_planes(&p, &call->in, x, y, count);
    gf_complete_planes(&p, call->in.shape, count);
    if (gf_has_alpha(call->in.shape.layout))
        find_points(points, &p, count, true);
    else
        find_points(points, &p, count, false);
    for (int i = 0; ordered && i < count; i++)
        points[i] = gf_ordered_point(points[i], x + i, y, search->palette.spacing);
    for (int i = 0; i < count; i++)
        cells[i] = gf_cell_of(points[i]);
    for (int i = 0; i < count; i++)
        points[i] = search->palette.colors[search_list(search, search->cells[cells[i]], points[i])];
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 4; c++)
            p.v[c][i] = gf_byte_of(points[i], c);
    gf_store_planes(&p, &call->out, x, y, count);
}

void GF_ISA_NAME(gf_quantize_cpu)(const gf_call *call)
{
    const gf_quantize_args *args = call->step->args;
    const int width = call->in.shape.width;
    if (args->copies)
        gf_copy_rows(&call->out, &call->in);
    else if (args->dither == GF_DIFFUSION)
        gf_diffuse(call, search_cell);
    else
        for (int y = call->out.top; y < call->out.bottom; y++)
            for (int x = 0; x < width; x += GF_BATCH)
                map_batch(call, x, y, GF_MIN(GF_BATCH, width - x), args->dither == GF_ORDERED);
}

void GF_ISA_NAME(gf_sample_cpu)(const gf_call *call)
{
    if (((const gf_sample_args *)call->step->args)->side == 1)
        gf_copy_rows(&call->out, &call->in);
    else
        gf_sample_ref(call);
}
