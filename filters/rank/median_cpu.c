/*
 * Medians by comparison, a vector of samples at once: sorting networks for radius 1 and 2, and the
 * reference's search beyond. Both read a ring of rows of keys, with their borders filled in.
 */
#include "filters/rank/rank.h"
#include "filters/rows.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#if defined __AVX512F__
#define NATIVE(name, a, b) (keys) _mm512_##name((__m512i)(a), (__m512i)(b))
enum { VECTOR = 64 };
#elif defined __AVX2__
#define NATIVE(name, a, b) (keys) _mm256_##name((__m256i)(a), (__m256i)(b))
enum { VECTOR = 32 };
#else
enum { VECTOR = 16 };
#endif

/* Keys here have their top bit flipped, because processors compare signed lanes. */
typedef int8_t keys __attribute__((vector_size(VECTOR), aligned(1), may_alias));
typedef int16_t keys16 __attribute__((vector_size(VECTOR)));
typedef int32_t keys32 __attribute__((vector_size(VECTOR)));

#define BY_LANE(a, operator, b, depth)                                                             \
    ((depth) == GF_U8    ? (keys)((a) operator(b))                                                 \
     : (depth) == GF_U16 ? (keys)((keys16)(a) operator(keys16)(b))                                 \
                         : (keys)((keys32)(a) operator(keys32)(b)))

GF_INLINE keys lesser(keys a, keys b, gf_depth depth)
{
#ifdef NATIVE
    return depth == GF_U8    ? NATIVE(min_epi8, a, b)
           : depth == GF_U16 ? NATIVE(min_epi16, a, b)
                             : NATIVE(min_epi32, a, b);
#else
    return a ^ ((a ^ b) & BY_LANE(a, >, b, depth));
#endif
}

GF_INLINE keys greater(keys a, keys b, gf_depth depth)
{
#ifdef NATIVE
    return depth == GF_U8    ? NATIVE(max_epi8, a, b)
           : depth == GF_U16 ? NATIVE(max_epi16, a, b)
                             : NATIVE(max_epi32, a, b);
#else
    return b ^ ((a ^ b) & BY_LANE(a, >, b, depth));
#endif
}

#define GF_NETWORK GF_INLINE
#include "filters/rank/network.h"

GF_INLINE keys every_lane(uint32_t bits, gf_depth depth)
{
    const uint32_t word = bits * (depth == GF_U8 ? 0x01010101 : depth == GF_U16 ? 0x00010001 : 1);
    return (keys)((keys32){0} + (int32_t)word);
}

GF_INLINE uint32_t top_bit(gf_depth depth)
{
    return 1u << (8 * gf_sample_bytes(depth) - 1);
}

/* The rows of one output row's windows, each from its left border. */
typedef struct window {
    const uint8_t *rows[2 * GF_MEDIAN_MAX_RADIUS + 1];
    const uint8_t *upcoming; /* the input row to be read next */
    int size;
    int next; /* bytes to the next pixel */
} window;

/* Stores the samples of a vector of keys, or those that lie before `end`. */
GF_INLINE void store_keys(uint8_t *row, ptrdiff_t at, ptrdiff_t end, keys k, gf_depth depth)
{
    k ^= depth == GF_F32 ? (keys)((keys32)k >> 31 & INT32_MAX) : every_lane(top_bit(depth), depth);
    if (at + VECTOR <= end) {
        *(keys *)(row + at) = k;
    } else if (at < end) {
        const keys last = k;
        memcpy(row + at, &last, end - at);
    }
}

/* Sorts a stretch of columns, each once, then combines those of each window. */
GF_INLINE void by_network(uint8_t *out, ptrdiff_t end, const window *w, int size, gf_depth depth)
{
    enum { STRETCH = 2048, WIDEST = 4 * 16 };
    _Alignas(64) uint8_t sorted[5][STRETCH + WIDEST];
    const ptrdiff_t next = w->next;
    const uint8_t *rows[5], *upcoming = w->upcoming;
    memcpy(rows, w->rows, size * sizeof *rows);
    for (ptrdiff_t start = 0; start < end; start += STRETCH) {
        const ptrdiff_t length = GF_MIN(end - start, STRETCH);
        for (ptrdiff_t i = 0; i < length + (size - 1) * next; i += VECTOR) {
            keys column[5];
            __builtin_prefetch(upcoming + start + i); /* so that reading overlaps writing */
            for (int k = 0; k < size; k++)
                column[k] = *(const keys *)(rows[k] + start + i);
            gf_sort(column, size, depth);
            for (int k = 0; k < size; k++)
                *(keys *)(sorted[k] + i) = column[k];
        }
        for (ptrdiff_t i = 0; i < length; i += VECTOR) {
            keys v[5][5];
#pragma GCC unroll 25
            for (int k = 0; k < size * size; k++)
                v[k / size][k % size] = *(const keys *)(sorted[k / size] + i + k % size * next);
            store_keys(out, start + i, end, gf_median_of_sorted(v, size, depth), depth);
        }
    }
}

/* Counts wrap around in their lanes, which hold the window's area at every depth that comes here.
 */
GF_INLINE void by_search(uint8_t *out, ptrdiff_t end, const window *w, gf_depth depth)
{
    enum { CHAINS = 4 };
    const int size = w->size, next = w->next;
    for (ptrdiff_t at = 0; at < end; at += CHAINS * VECTOR) {
        keys median[CHAINS], spare[CHAINS]; /* how many more keys may lie below the trial */
        for (int j = 0; j < CHAINS; j++)
            median[j] = every_lane(top_bit(depth), depth);
        for (uint32_t bit = top_bit(depth); bit; bit >>= 1) {
            for (int j = 0; j < CHAINS; j++) {
                median[j] ^= every_lane(bit, depth);
                spare[j] = every_lane(size * size / 2, depth);
            }
            for (int dy = 0; dy < size; dy++) {
                const uint8_t *from = w->rows[dy] + at;
                for (int dx = 0; dx < size; dx++, from += next) {
                    for (int j = 0; j < CHAINS; j++) {
                        const keys below = BY_LANE(median[j], >, ((const keys *)from)[j], depth);
                        spare[j] = BY_LANE(spare[j], +, below, depth);
                    }
                }
            }
            for (int j = 0; j < CHAINS; j++)
                median[j] ^= every_lane(bit, depth) & BY_LANE(spare[j], <, (keys){0}, depth);
        }
        for (int j = 0; j < CHAINS; j++)
            store_keys(out, at + j * VECTOR, end, median[j], depth);
    }
}

GF_INLINE void to_keys(uint8_t *restrict to, const uint8_t *from, int samples, gf_depth depth)
{
    for (int i = 0; i < samples; i++)
        gf_store(to, i, depth, gf_key_of(gf_load(from, i, depth), depth) ^ top_bit(depth));
}

/* Fills a row of the ring with input row `y`, and returns the start of its left border. */
GF_INLINE const uint8_t *load_row(uint8_t *slot, const gf_call *call, int y, gf_depth depth)
{
    const gf_step *step = call->step;
    const int channels = gf_channels(step->in.layout), bytes = gf_pixel_bytes(step->in);
    const int samples = gf_row_samples(step->in), side = step->halo * channels;
    const uint8_t *from = gf_border_row(&call->in, y, step->border);
    const uint32_t zero = gf_key_of(0, depth) ^ top_bit(depth);
    uint8_t *row = slot + gf_rank_margin(step);
    if (from)
        to_keys(row, from, samples, depth);
    for (int i = 0; !from && i < samples; i++)
        gf_store(row, i, depth, zero);

    if (step->border != GF_CONSTANT)
        gf_pad_row(row, step->in.width, step->halo, bytes, step->border);
    for (int i = 0; step->border == GF_CONSTANT && i < side; i++) {
        gf_store(row, i - side, depth, zero);
        gf_store(row, samples + i, depth, zero);
    }
    return row - step->halo * bytes;
}

GF_INLINE void by_comparison(const gf_call *call, gf_depth depth)
{
    const int radius = call->step->halo, size = 2 * radius + 1, first = call->out.top - radius;
    const ptrdiff_t end = (ptrdiff_t)gf_row_bytes(call->out.shape);
    window w = {.size = size, .next = gf_pixel_bytes(call->in.shape)};
    for (int y = first; y < call->out.bottom + radius; y++) {
        uint8_t *slot = (uint8_t *)call->scratch + (y - first) % size * gf_rank_pitch(call->step);
        w.rows[(y - first) % size] = load_row(slot, call, y, depth); /* their order is no matter */
        if (y - radius < call->out.top)
            continue;
        w.upcoming = gf_row(&call->in, GF_MIN(y + 1, call->in.bottom - 1));
        uint8_t *out = gf_row(&call->out, y - radius);
        if (size == 3)
            by_network(out, end, &w, 3, depth);
        else if (size == 5)
            by_network(out, end, &w, 5, depth);
        else
            by_search(out, end, &w, depth);
    }
}

void GF_ISA_NAME(gf_median_cpu)(const gf_call *call)
{
    if (gf_median_by_histogram(call->step))
        GF_ISA_NAME(gf_median_histogram)(call);
    else
        GF_WITH_DEPTH(call->in.shape.depth, by_comparison, call);
}
