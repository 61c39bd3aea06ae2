/*
 * Medians by comparison, a vector of samples at once: sorting networks for radius 1 and 2, and the
 * reference's search beyond.
 */
#include "core/unroll.h"
#include "filters/rank/ordinal.h"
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
typedef int8_t keys __attribute__((vector_size(VECTOR), may_alias, aligned(1)));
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

/* gf_key_of for a vector. */
GF_INLINE keys keys_of(const uint8_t *samples, gf_depth depth)
{
    if (depth != GF_F32)
        return *(const keys *)samples ^ every_lane(top_bit(depth), depth);
    const keys32 bits = (keys32) * (const keys *)samples, nan = (bits & INT32_MAX) > 0x7F800000;
    return (keys)(((bits ^ (bits >> 31 & INT32_MAX)) & ~nan) | (nan & 0x7FC00000));
}

/* The vector at byte `at` of a row, where it crosses an end. What no window reaches is zero. */
static const uint8_t *across_end(uint8_t *vector, const uint8_t *row, int at, const gf_step *step)
{
    const int bytes = gf_pixel_bytes(step->in), end = step->in.width * bytes;
    const int reach = step->halo * bytes, stop = GF_MIN(at + VECTOR, end + reach);
    memset(vector, 0, VECTOR);
    for (int i = GF_MAX(at, -reach), count; i < stop; i += count) {
        const int x = (i + reach) / bytes - step->halo, within = i - x * bytes;
        const int source = gf_border_index(x, step->in.width, step->border);
        count = GF_MIN(source == x && x >= 0 ? end - i : bytes - within, stop - i);
        if (source >= 0)
            memcpy(vector + (i - at), row + source * bytes + within, count);
    }
    return vector;
}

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

enum { STRETCH = 1024, SIDE = 64 }; /* a side holds any border, and keeps the alignment */

/* The kth least key of each column in a stretch of bytes, and to either side. */
typedef uint8_t sorted_line[SIDE + STRETCH + SIDE];

GF_INLINE void sort_columns(sorted_line *sorted, ptrdiff_t i, const uint8_t *const *from,
                            ptrdiff_t at, int size, gf_depth depth)
{
    keys column[5];
    for (int k = 0; k < size; k++)
        column[k] = keys_of(from[k] + at, depth);
    gf_sort(column, size, depth);
    for (int k = 0; k < size; k++)
        *(keys *)(sorted[k] + SIDE + i) = column[k];
}

/* Sorts each column once, and then combines those of each window. */
GF_INLINE void by_network(const gf_call *call, int y, int size, gf_depth depth)
{
    _Alignas(64) sorted_line sorted[5];
    const ptrdiff_t next = gf_pixel_bytes(call->in.shape), end = call->in.shape.width * next;
    const uint8_t *rows[5];
    for (int k = 0; k < size; k++)
        rows[k] = gf_row_or_zeros(call, y + k - size / 2, call->scratch);
    uint8_t *out = gf_row(&call->out, y);

    for (ptrdiff_t start = 0; start < end; start += STRETCH) {
        const ptrdiff_t length = GF_MIN(end - start, STRETCH), reach = size / 2 * next;
        for (ptrdiff_t i = -GF_ROUND_UP(reach, VECTOR); i < length + reach; i += VECTOR) {
            if (start + i >= 0 && start + i + VECTOR <= end) {
                __builtin_prefetch(rows[size - 1] + start + i + 2 * STRETCH);
                sort_columns(sorted, i, rows, start + i, size, depth);
                continue;
            }
            uint8_t vectors[5][VECTOR];
            const uint8_t *ends[5];
            for (int k = 0; k < size; k++)
                ends[k] = across_end(vectors[k], rows[k], (int)(start + i), call->step);
            sort_columns(sorted, i, ends, 0, size, depth);
        }
        for (ptrdiff_t i = 0; i < length; i += VECTOR) {
            keys v[5][5];
            GF_UNROLL(25)
            for (int k = 0; k < size * size; k++)
                v[k / size][k % size] =
                    *(const keys *)(sorted[k / size] + SIDE + i + (k % size - size / 2) * next);
            __builtin_prefetch(out + start + i + 2 * STRETCH, 1);
            store_keys(out, start + i, end, gf_median_of_sorted(v, size, depth), depth);
        }
    }
}

/* `ring` holds the window's rows as keys, in any order. A lane holds half the window's area. */
GF_INLINE void by_search(const gf_call *call, int y, const uint8_t *ring, gf_depth depth)
{
    enum { CHAINS = 4 };
    const int size = 2 * call->step->halo + 1, next = gf_pixel_bytes(call->in.shape);
    const ptrdiff_t end = (ptrdiff_t)call->in.shape.width * next;
    const size_t pitch = gf_rank_pitch(call->step);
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
                const uint8_t *from = ring + dy * pitch + at - size / 2 * next;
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
            store_keys(gf_row(&call->out, y), at + j * VECTOR, end, median[j], depth);
    }
}

/* The keys of input row `y`, and of its borders. */
GF_INLINE void load_keys(uint8_t *to, const gf_call *call, int y, gf_depth depth)
{
    const gf_step *step = call->step;
    const uint8_t *from = gf_row_or_zeros(call, y, to);
    const int bytes = gf_pixel_bytes(step->in), reach = step->halo * bytes;
    if (from != to)
        memcpy(to, from, gf_row_bytes(step->in));
    gf_pad_row(to, step->in.width, step->halo, bytes, step->border);
    for (int i = -GF_ROUND_UP(reach, VECTOR); i < step->in.width * bytes + reach; i += VECTOR)
        *(keys *)(to + i) = keys_of(to + i, depth);
}

GF_INLINE void by_comparison(const gf_call *call, gf_depth depth)
{
    const int radius = call->step->halo, top = call->out.top, bottom = call->out.bottom;
    for (int y = top; radius == 1 && y < bottom; y++)
        by_network(call, y, 3, depth);
    for (int y = top; radius == 2 && y < bottom; y++)
        by_network(call, y, 5, depth);
    if (radius <= 2)
        return;
    uint8_t *ring = (uint8_t *)call->scratch + gf_rank_margin(call->step);
    for (int k = 0; k < bottom - top + 2 * radius; k++) {
        load_keys(ring + k % (2 * radius + 1) * gf_rank_pitch(call->step), call, top - radius + k,
                  depth);
        if (k >= 2 * radius)
            by_search(call, top + k - 2 * radius, ring, depth);
    }
}

void GF_ISA_NAME(gf_median_cpu)(const gf_call *call)
{
    if (gf_median_by_histogram(call->step))
        GF_ISA_NAME(gf_median_histogram)(call);
    else if (gf_median_by_ordinal(call->step))
        GF_ISA_NAME(gf_median_ordinal)(call);
    else
        GF_WITH_DEPTH(call->in.shape.depth, by_comparison, call);
}
