/*
 * Medians of bytes in a time that does not grow with the radius, after Perreault and Hébert. Each
 * column's histogram slides down, and the window's slides along by adding and dropping columns.
 *
 * A histogram has 16 coarse bins, each with 16 fine ones that the window updates only when the
 * median falls there. Counts are cumulative, so that one comparison finds a bin.
 */
#include "filters/rank/rank.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { BINS = 16, MOST_COLUMNS = GF_MEDIAN_STRIP + 2 * GF_MEDIAN_MAX_RADIUS };

/* Element `k` counts what lies in the bins before `k`. */
typedef uint16_t counts __attribute__((vector_size(2 * BINS), may_alias));

/* One channel of some columns, with their borders. */
typedef struct strip {
    const gf_call *call;
    int size, columns;
    counts *coarse;
    counts *fine;              /* all the columns of one coarse bin, then of the next */
    int sources[MOST_COLUMNS]; /* each column's place in an input row, or -1 for zero */
    counts one[BINS];          /* of a single value in each bin */
} strip;

/* The bin that holds the value with `rank` others before it. */
GF_INLINE unsigned find_bin(const counts *before, int rank)
{
#ifdef __AVX2__
    const unsigned reached = _mm256_movemask_epi8((__m256i)(*before <= (uint16_t)rank));
    return (unsigned)__builtin_popcount(reached) / 2 - 1;
#else
    uint16_t reached = 0;
    for (int k = 1; k < BINS; k++)
        reached += (*before)[k] <= rank;
    return reached;
#endif
}

/* Either row may be NULL for zeros. */
GF_INLINE void slide_columns(strip *s, const uint8_t *gained, const uint8_t *lost, bool loses)
{
    counts *coarse = s->coarse, *fine = s->fine;
    const int columns = s->columns;
    for (int x = 0; x < columns; x++) {
        const int i = s->sources[x];
        const size_t in = gained && i >= 0 ? gained[i] : 0, out = lost && i >= 0 ? lost[i] : 0;
        counts change = s->one[in / BINS];
        fine[in / BINS * columns + x] += s->one[in % BINS];
        if (loses) {
            change -= s->one[out / BINS];
            fine[out / BINS * columns + x] -= s->one[out % BINS];
        }
        coarse[x] += change;
    }
}

/* Brings a sum of `size` columns from those that start at `from` to those that start at `to`. */
GF_INLINE void catch_up(counts *sum, const counts *columns, int from, int to, int size)
{
    counts total = {0};
    if (2 * (to - from) > size) {
        for (int x = to; x < to + size; x++)
            total += columns[x];
    } else {
        total = *sum;
        for (int x = from; x < to; x++)
            total += columns[x + size] - columns[x];
    }
    *sum = total;
}

static void find_medians(const strip *s, uint8_t *restrict out, int channels)
{
    const int size = s->size, columns = s->columns, rank = size * size / 2;
    const counts *coarse_columns = s->coarse, *fine_columns = s->fine;
    counts coarse = {0}, fine[BINS];
    int fine_at[BINS];
    for (int k = 0; k < BINS; k++)
        fine_at[k] = -size;
    for (int x = 0; x < size - 1; x++)
        coarse += coarse_columns[x];

    for (int x = 0; x + size <= columns; x++, out += channels) {
        const counts window = coarse + coarse_columns[x + size - 1];
        coarse = window - coarse_columns[x];
        const size_t high = find_bin(&window, rank);
        catch_up(&fine[high], fine_columns + high * columns, fine_at[high], x, size);
        fine_at[high] = x;
        *out = (uint8_t)(high * BINS + find_bin(&fine[high], rank - window[high]));
    }
}

static void filter_strip(strip *s, int left, int c)
{
    const gf_view *in = &s->call->in, *out = &s->call->out;
    const gf_border border = s->call->step->border;
    const int radius = s->size / 2, channels = gf_channels(in->shape.layout);
    for (int k = 0; k < s->columns; k++) {
        const int x = gf_border_index(left - radius + k, in->shape.width, border);
        s->sources[k] = x < 0 ? -1 : x * channels + c;
    }
    s->fine = s->coarse + s->columns;
    memset(s->coarse, 0, (size_t)s->columns * GF_MEDIAN_COLUMN_BYTES);

    for (int y = out->top - radius; y <= out->top + radius; y++)
        slide_columns(s, gf_border_row(in, y, border), NULL, false);
    for (int y = out->top; y < out->bottom; y++) {
        if (y > out->top)
            slide_columns(s, gf_border_row(in, y + radius, border),
                          gf_border_row(in, y - radius - 1, border), true);
        find_medians(s, gf_row(out, y) + left * channels + c, channels);
    }
}

void GF_ISA_NAME(gf_median_histogram)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    strip s = {.call = call, .size = 2 * call->step->halo + 1, .coarse = call->scratch};
    for (int bin = 0; bin < BINS; bin++)
        for (int k = bin + 1; k < BINS; k++)
            s.one[bin][k] = 1;
    for (int left = 0; left < shape.width; left += GF_MEDIAN_STRIP) {
        s.columns = GF_MIN(shape.width - left, GF_MEDIAN_STRIP) + s.size - 1;
        for (int c = 0; c < gf_channels(shape.layout); c++)
            filter_strip(&s, left, c);
    }
}
