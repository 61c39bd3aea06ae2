/*
 * Medians of 16-bit and float samples, in a time that grows with the radius and not with the area.
 *
 * A tile's samples are sorted once, and the order is cut into equal bins. Sliding histograms of the
 * bins, as in histogram_cpu.c, find the bin of each median. The places of that bin's samples are
 * then tested against the window, in order. Bins and their lengths both grow with the tile's side.
 */
#include "filters/rank/ordinal.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#ifdef __AVX2__
enum { LANES = 16 };
#else
enum { LANES = 8 };
#endif

/* With `aligned` before `may_alias`, GCC 14 for Arm crashes on a parameter of such a type. */
typedef uint16_t lanes __attribute__((vector_size(2 * LANES), may_alias, aligned(2)));

/* Two bits for each lane of a comparison's result. */
GF_INLINE uint32_t mask_of(lanes truths)
{
#if defined __AVX2__
    return (uint32_t)_mm256_movemask_epi8((__m256i)truths);
#elif defined __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)truths);
#else
    uint32_t mask = 0;
    for (int k = 0; k < LANES; k++)
        mask |= (truths[k] & 3u) << 2 * k;
    return mask;
#endif
}

/* The true lane that has `rank` others before it. */
GF_INLINE int select_lane(uint64_t mask, int rank)
{
#ifdef __BMI2__
    mask = _pdep_u64(UINT64_C(1) << 2 * rank, mask);
#else
    for (int k = 0; k < 2 * rank; k++)
        mask &= mask - 1;
#endif
    return __builtin_ctzll(mask) / 2;
}

typedef struct sample {
    uint32_t key;
    uint16_t x, y;
} sample;

/* One channel of a rectangle of the input, which includes the borders. */
typedef struct tile {
    int left, top, width, height;
    int size; /* of the window */
    int bins, bin_length;
    sample *sorted, *spare;
    uint16_t *xs, *ys; /* of the sorted samples; these and the next take over `spare` */
    uint16_t *bin_at;  /* by place */
    uint16_t *steps;   /* `bins` zeros, and as many ones */
    uint16_t *window;  /* element `k` of a histogram counts what lies in the bins before `k` */
    uint16_t *columns;
} tile;

GF_INLINE void gather(const tile *t, const gf_call *call, int c, gf_depth depth)
{
    const gf_border border = call->step->border;
    const int channels = gf_channels(call->in.shape.layout), width = call->in.shape.width;
    sample *next = t->sorted;
    for (int y = 0; y < t->height; y++) {
        const uint8_t *row = gf_border_row(&call->in, t->top + y, border);
        for (int x = 0; x < t->width; x++) {
            const int source = gf_border_index(t->left + x, width, border);
            const uint32_t bits =
                row && source >= 0 ? gf_load(row, source * channels + c, depth) : 0;
            *next++ = (sample){gf_key_of(bits, depth), (uint16_t)x, (uint16_t)y};
        }
    }
}

/* A radix sort, from the lowest byte. */
GF_INLINE void sort(tile *t, gf_depth depth)
{
    const int count = t->width * t->height;
    int starts[4][256] = {0};
    for (int i = 0; i < count; i++)
        for (int byte = 0; byte < gf_sample_bytes(depth); byte++)
            starts[byte][t->sorted[i].key >> 8 * byte & 0xFF]++;
    for (int byte = 0; byte < gf_sample_bytes(depth); byte++) {
        sample *from = t->sorted, *to = t->spare;
        int *start = starts[byte];
        if (start[from->key >> 8 * byte & 0xFF] == count)
            continue;
        for (int digit = 0, total = 0; digit < 256; digit++) {
            total += start[digit];
            start[digit] = total - start[digit];
        }
        for (int i = 0; i < count; i++)
            to[start[from[i].key >> 8 * byte & 0xFF]++] = from[i];
        t->sorted = to;
        t->spare = from;
    }
}

static void cut_into_bins(tile *t)
{
    const int count = t->width * t->height, padded = GF_ROUND_UP(count, 2 * LANES);
    t->bin_length = GF_ROUND_UP(GF_DIV_UP(count, t->bins), 2 * LANES);
    t->xs = (uint16_t *)t->spare;
    t->ys = t->xs + padded;
    t->bin_at = t->ys + padded;
    for (int first = 0, bin = 0; first < count; first += t->bin_length, bin++) {
        for (int i = first, end = GF_MIN(first + t->bin_length, count); i < end; i++) {
            const sample s = t->sorted[i];
            t->xs[i] = s.x;
            t->ys[i] = s.y;
            t->bin_at[s.y * t->width + s.x] = (uint16_t)bin;
        }
    }
    for (int i = count; i < padded; i++)
        t->xs[i] = t->ys[i] = INT16_MAX;
}

/* The columns gain row `y`, and lose the row that is a window above it. */
GF_INLINE void slide_columns(const tile *t, int y, int bins)
{
    const uint16_t *zeros = t->steps, *last_zero = zeros + bins - 1;
    const uint16_t *gained = t->bin_at + y * t->width;
    const uint16_t *lost = y >= t->size ? gained - t->size * t->width : NULL;
    uint16_t *column = t->columns;
    for (int x = 0, width = t->width; x < width; x++, column += bins) {
        const uint16_t *in = last_zero - gained[x], *out = lost ? last_zero - lost[x] : zeros;
        for (int k = 0; k < bins; k += LANES)
            *(lanes *)(column + k) += *(const lanes *)(in + k) - *(const lanes *)(out + k);
    }
}

/* The first sorted sample from `i` on that lies in the window at (x, y) after `rank` others. */
GF_INLINE int find_in_window(const tile *t, int i, int rank, uint16_t x, uint16_t y)
{
    const uint16_t last = (uint16_t)(t->size - 1);
    for (;; i += 2 * LANES) {
        const lanes *xs = (const lanes *)(t->xs + i), *ys = (const lanes *)(t->ys + i);
        uint64_t inside = 0;
        for (int k = 0; k < 2; k++)
            inside |= (uint64_t)mask_of((lanes)((xs[k] - x <= last) & (ys[k] - y <= last)))
                      << 2 * LANES * k;
        const int count = __builtin_popcountll(inside) / 2;
        if (rank < count)
            return i + select_lane(inside, rank);
        rank -= count;
    }
}

/* The keys of the medians of the windows whose top row is `y`. */
GF_INLINE void find_medians(const tile *shared, int y, uint32_t *keys, int bins)
{
    const tile t = *shared; /* so that stores cannot change it */
    const uint16_t rank = (uint16_t)(t.size * t.size / 2);
    memset(t.window, 0, bins * sizeof *t.window);
    for (int x = 0; x < t.size; x++)
        for (int k = 0; k < bins; k += LANES)
            *(lanes *)(t.window + k) += *(const lanes *)(t.columns + x * bins + k);

    for (int x = 0; x + t.size <= t.width; x++) {
        const uint16_t *lost = x > 0 ? t.columns + (x - 1) * bins : t.steps;
        const uint16_t *gained = x > 0 ? lost + t.size * bins : t.steps;
        int reached = 0;
        for (int k = 0; k < bins; k += LANES) {
            lanes *window = (lanes *)(t.window + k);
            *window += *(const lanes *)(gained + k) - *(const lanes *)(lost + k);
            reached += __builtin_popcount(mask_of((lanes)(*window <= rank)));
        }
        const int bin = reached / 2 - 1;
        const int i =
            find_in_window(&t, bin * t.bin_length, rank - t.window[bin], (uint16_t)x, (uint16_t)y);
        keys[x] = t.sorted[i].key;
    }
}

GF_INLINE void filter_tile(tile *t, const gf_call *call, int c, gf_depth depth)
{
    gather(t, call, c, depth);
    sort(t, depth);
    cut_into_bins(t);
    memset(t->columns, 0, (size_t)t->width * t->bins * sizeof *t->columns);
    const int radius = t->size / 2, channels = gf_channels(call->in.shape.layout);
    for (int y = 0; y < t->height; y++) {
        slide_columns(t, y, t->bins);
        if (y < 2 * radius)
            continue;
        uint32_t keys[2 * GF_MEDIAN_MAX_RADIUS + 2];
        find_medians(t, y - 2 * radius, keys, t->bins);
        uint8_t *out = gf_row(&call->out, t->top + y - radius);
        for (int x = 0; x + t->size <= t->width; x++)
            gf_store(out, (t->left + radius + x) * channels + c, depth,
                     gf_sample_of_key(keys[x], depth));
    }
}

/* The length of equal parts that are at most `most` long. */
static int part_of(int length, int most)
{
    return GF_DIV_UP(length, GF_DIV_UP(length, most));
}

void GF_ISA_NAME(gf_median_ordinal)(const gf_call *call)
{
    const gf_view *out = &call->out;
    const int radius = call->step->halo, width = out->shape.width;
    const gf_ordinal_sizes most = gf_ordinal_sizes_for(radius);
    tile t = {.size = 2 * radius + 1, .bins = most.bins, .sorted = call->scratch};
    t.spare = t.sorted + most.items;
    t.steps = (uint16_t *)(t.spare + most.items);
    t.window = t.steps + 2 * t.bins;
    t.columns = t.window + t.bins;
    for (int k = 0; k < 2 * t.bins; k++)
        t.steps[k] = k >= t.bins;

    const int down = part_of(out->bottom - out->top, most.outputs);
    const int across = part_of(width, most.outputs);
    for (int y = out->top; y < out->bottom; y += down) {
        for (int x = 0; x < width; x += across) {
            t.left = x - radius;
            t.top = y - radius;
            t.width = GF_MIN(across, width - x) + 2 * radius;
            t.height = GF_MIN(down, out->bottom - y) + 2 * radius;
            for (int c = 0; c < gf_channels(out->shape.layout); c++)
                if (out->shape.depth == GF_U16)
                    filter_tile(&t, call, c, GF_U16);
                else
                    filter_tile(&t, call, c, GF_F32);
        }
    }
}
