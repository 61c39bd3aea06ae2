#include "filters/planes.h"

#include "filters/rows.h"
#include "filters/triples.h"

#ifdef __AVX2__
/* Both return how many pixels they have moved. */
GF_INLINE int load_triples(gf_planes *p, const uint8_t *row, int count, gf_layout layout)
{
    int x = 0;
    for (; x + 8 <= count; x += 8) {
        const __m256i triples = gf_load_triples(row + 3 * x);
        for (int i = 0; i < 3; i++)
            *(__m256i *)&p->v[gf_stored_channel(layout, i)][x] =
                gf_pick_from_triples(triples, 0x80808000 + i);
    }
    return x;
}

GF_INLINE int store_triples(const gf_planes *p, uint8_t *row, int count, gf_layout layout)
{
    const __m128i order = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1);
    int x = 0;
    for (; x + 8 <= count; x += 8) {
        __m256i words = _mm256_setzero_si256();
        for (int i = 0; i < 3; i++) {
            const __m256i *plane = (const __m256i *)&p->v[gf_stored_channel(layout, i)][x];
            words = _mm256_or_si256(words, _mm256_slli_epi32(*plane, 8 * i));
        }
        gf_store_triples(row + 3 * x, words, order);
    }
    return x;
}
#else
#define load_triples(...) 0
#define store_triples(...) 0
#endif

GF_INLINE void load_as(gf_planes *restrict p, const uint8_t *row, int count, gf_layout layout,
                       gf_depth depth)
{
    const int channels = gf_channels(layout), bytes = channels * gf_sample_bytes(depth);
    for (int x = bytes == 3 ? load_triples(p, row, count, layout) : 0; x < count; x++) {
        uint32_t word = 0;
        if (depth == GF_U8 && channels == 4)
            memcpy(&word, row + 4 * x, 4);
        for (int i = 0; i < channels; i++)
            p->v[gf_stored_channel(layout, i)][x] = depth == GF_U8 && channels == 4
                                                        ? word >> 8 * i & 0xFF
                                                        : gf_load(row, x * channels + i, depth);
    }
}

GF_INLINE void store_as(const gf_planes *p, uint8_t *restrict row, int count, gf_layout layout,
                        gf_depth depth)
{
    const int channels = gf_channels(layout), bytes = channels * gf_sample_bytes(depth);
    for (int x = bytes == 3 ? store_triples(p, row, count, layout) : 0; x < count; x++) {
        uint32_t word = 0;
        for (int i = 0; i < channels; i++) {
            const uint32_t sample = p->v[gf_stored_channel(layout, i)][x];
            if (depth == GF_U8 && channels == 4)
                word |= sample << 8 * i;
            else
                gf_store(row, x * channels + i, depth, sample);
        }
        if (depth == GF_U8 && channels == 4)
            memcpy(row + 4 * x, &word, 4);
    }
}

/* Calls `function` with a shape's layout and depth as constant last arguments. */
#define WITH_FORMAT(shape, function, ...)                                                          \
    ((shape).layout == GF_GRAY    ? GF_WITH_DEPTH((shape).depth, function, __VA_ARGS__, GF_GRAY)   \
     : (shape).layout == GF_GRAYA ? GF_WITH_DEPTH((shape).depth, function, __VA_ARGS__, GF_GRAYA)  \
     : (shape).layout == GF_RGB   ? GF_WITH_DEPTH((shape).depth, function, __VA_ARGS__, GF_RGB)    \
     : (shape).layout == GF_RGBA  ? GF_WITH_DEPTH((shape).depth, function, __VA_ARGS__, GF_RGBA)   \
     : (shape).layout == GF_BGR   ? GF_WITH_DEPTH((shape).depth, function, __VA_ARGS__, GF_BGR)    \
                                  : GF_WITH_DEPTH((shape).depth, function, __VA_ARGS__, GF_BGRA))

/* Memory would otherwise idle while the planes are worked on. */
static void prefetch_after(const uint8_t *batch, int bytes)
{
    gf_prefetch(batch + 2 * bytes, bytes);
}

void gf_load_planes(gf_planes *planes, const gf_view *from, int x, int y, int count)
{
    const uint8_t *first = gf_row(from, y) + x * gf_pixel_bytes(from->shape);
    prefetch_after(first, count * gf_pixel_bytes(from->shape));
    WITH_FORMAT(from->shape, load_as, planes, first, count);
}

void gf_store_planes(const gf_planes *planes, const gf_view *to, int x, int y, int count)
{
    uint8_t *first = gf_row(to, y) + x * gf_pixel_bytes(to->shape);
    prefetch_after(first, count * gf_pixel_bytes(to->shape));
    WITH_FORMAT(to->shape, store_as, planes, first, count);
}
