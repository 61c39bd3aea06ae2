/*
 * Several output rows are made together, so that input rows are turned into floats seldom. Their
 * column sums are transposed: the pass along the row then has a row in each lane of a vector, and
 * is the same plain loop for every layout.
 */
#include "filters/resize/resize.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#if defined __AVX512F__
enum { LANES = 16, BLOCK = 8 };
#elif defined __AVX2__
enum { LANES = 8, BLOCK = 8 };
#else
enum { LANES = 4, BLOCK = 4 };
#endif

enum { STRIP = GF_RESIZE_CPU_STRIP, STRIP_VECTORS = STRIP / LANES, RUN = GF_RESIZE_RUN };

typedef float floats __attribute__((vector_size(4 * LANES), may_alias));
typedef int masks __attribute__((vector_size(4 * LANES)));

typedef struct tile {
    const gf_call *call;
    gf_axis x, y;
    int top, rows;      /* of the output */
    int left, width;    /* of the output, in pixels */
    int first, samples; /* of each input row */
    size_t pitch;
    float *by_row;     /* the column sums of each row, `pitch` apart */
    floats *by_column; /* those of LANES rows, transposed */
    floats *outputs;
} tile;

GF_INLINE void transpose_block(float *restrict to, size_t to_pitch, const float *from, size_t pitch)
{
#ifdef __AVX2__
    for (int half = 0; half < 8; half += 4) {
        __m256 v[4];
        for (int i = 0; i < 4; i++)
            v[i] = _mm256_set_m128(_mm_load_ps(from + (i + 4) * pitch + half),
                                   _mm_load_ps(from + i * pitch + half));
        const __m256 a = _mm256_unpacklo_ps(v[0], v[1]), b = _mm256_unpacklo_ps(v[2], v[3]);
        const __m256 c = _mm256_unpackhi_ps(v[0], v[1]), d = _mm256_unpackhi_ps(v[2], v[3]);
        _mm256_store_ps(to + half * to_pitch, _mm256_shuffle_ps(a, b, 0x44));
        _mm256_store_ps(to + (half + 1) * to_pitch, _mm256_shuffle_ps(a, b, 0xEE));
        _mm256_store_ps(to + (half + 2) * to_pitch, _mm256_shuffle_ps(c, d, 0x44));
        _mm256_store_ps(to + (half + 3) * to_pitch, _mm256_shuffle_ps(c, d, 0xEE));
    }
#else
    for (int i = 0; i < BLOCK; i++)
        for (int k = 0; k < BLOCK; k++)
            to[i * to_pitch + k] = from[k * pitch + i];
#endif
}

/* Rounds both sides up to whole blocks. */
GF_INLINE void transpose(float *to, size_t to_pitch, const float *from, size_t pitch, int rows,
                         int columns)
{
    for (int y = 0; y < rows; y += BLOCK)
        for (int x = 0; x < columns; x += BLOCK)
            transpose_block(to + x * to_pitch + y, to_pitch, from + y * pitch + x, pitch);
}

#ifdef __AVX2__
/* The compiler widens integers in several steps, at half this speed. */
GF_INLINE floats widen(const void *from, gf_depth depth)
{
#ifdef __AVX512F__
    return depth == GF_U8    ? _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128(from)))
           : depth == GF_U16 ? _mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)))
                             : _mm512_loadu_ps(from);
#else
    return depth == GF_U8    ? _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(from)))
           : depth == GF_U16 ? _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128(from)))
                             : _mm256_loadu_ps(from);
#endif
}
#endif

/* gf_coverage and gf_covered, on a vector of whole pixels. */
GF_INLINE floats covered(floats values, gf_depth depth, int channels)
{
    if (channels % 2)
        return values;
    floats factor;
    for (int k = 0; k < LANES; k++)
        factor[k] = values[k | (channels - 1)];
    masks is_color;
    floats one_for_alpha;
    for (int k = 0; k < LANES; k++) {
        is_color[k] = (k + 1) % channels ? -1 : 0;
        one_for_alpha[k] = is_color[k] ? 0.0f : 1.0f;
    }
    factor = (floats)(((masks)factor & is_color) | (masks)one_for_alpha) * gf_coverage(1.0f, depth);
    values *= factor;
    return depth == GF_F32 ? (floats)((masks)values & (factor != 0.0f)) : values;
}

GF_INLINE void load_strip(floats *restrict to, const uint8_t *from, gf_depth depth, int channels)
{
#ifdef __AVX2__
    for (int i = 0; i < STRIP_VECTORS; i++)
        to[i] = covered(widen(from + i * LANES * gf_sample_bytes(depth), depth), depth, channels);
#else
    for (int i = 0; i < STRIP; i++)
        ((float *)to)[i] = gf_load_value(from, i, depth);
    for (int i = 0; i < STRIP_VECTORS; i++)
        to[i] = covered(to[i], depth, channels);
#endif
}

/* The terms of a strip of some input rows. Samples past the tile's end count as zeros. */
GF_INLINE void load_terms(floats (*terms)[STRIP_VECTORS], const tile *t, gf_rows rows, int at,
                          gf_depth depth)
{
    enum { AHEAD = 2 * STRIP };
    const gf_view *in = &t->call->in;
    const int bytes = gf_sample_bytes(depth), channels = gf_channels(in->shape.layout);
    const int count = GF_MIN(gf_row_samples(in->shape) - t->first - at, STRIP);
    const uint8_t *from = gf_row(in, rows.top) + (t->first + at) * bytes;
    const ptrdiff_t stride = in->stride;
    float last[STRIP];
    if (count < STRIP)
        memset(last, 0, sizeof last);
    for (int y = 0; y < rows.bottom - rows.top; y++, from += stride) {
        for (int i = 0; i < STRIP * bytes; i += 64) /* too many rows for the CPU to follow */
            __builtin_prefetch(from + AHEAD * bytes + i);
        const void *strip = count < STRIP ? memcpy(last, from, count * bytes) : from;
        GF_WITH_CHANNELS(channels % 2 ? 1 : channels, load_strip, terms[y], strip, depth);
    }
}

/* Adds one run to a strip of totals, which are not yet set if `fresh`. */
static void add_run(floats *restrict totals, floats (*terms)[STRIP_VECTORS], const float *weight,
                    int count, bool fresh)
{
    enum { CHAINS = 8 };
    for (int i = 0; i < STRIP_VECTORS; i += CHAINS) {
        floats run[CHAINS];
        for (int j = 0; j < CHAINS; j++)
            run[j] = (floats){0};
        const floats *row = terms[0] + i;
        for (int k = 0; k < count; k++, row += STRIP_VECTORS)
            for (int j = 0; j < CHAINS; j++)
                run[j] += weight[k] * row[j];
        for (int j = 0; !fresh && j < CHAINS; j++)
            run[j] += totals[i + j];
        for (int j = 0; j < CHAINS; j++)
            totals[i + j] = run[j];
    }
}

/* Adds the input rows of one run to the column sums of each output row that they reach. */
static void sum_down(const tile *t, gf_rows run)
{
    floats terms[RUN][STRIP_VECTORS];
    for (int at = 0; at < t->samples; at += STRIP) {
        GF_WITH_DEPTH(t->call->in.shape.depth, load_terms, terms, t, run, at);
        for (int r = 0; r < t->rows; r++) {
            const gf_taps *taps = gf_taps_at(t->call->table, t->y, t->top + r);
            const int top = GF_MAX(taps->first, run.top);
            const int bottom = GF_MIN(taps->first + taps->count, run.bottom);
            if (top < bottom)
                add_run((floats *)(t->by_row + r * t->pitch + at), terms + (top - run.top),
                        taps->weight + (top - taps->first), bottom - top, top == taps->first);
        }
    }
}

GF_INLINE void sum_along(const tile *t, int channels)
{
    const void *table = t->call->table;
    const gf_axis axis = t->x;
    const floats *by_column = t->by_column;
    floats *restrict out = t->outputs;
    const int first = t->first;
    for (int x = t->left, end = x + t->width; x < end; x++, out += channels) {
        const gf_taps *taps = gf_taps_at(table, axis, x);
        const floats *columns = by_column + (taps->first * channels - first);
        floats total[4] = {0};
        for (int k = 0; k < taps->count;) {
            floats run[4] = {0};
            for (const int stop = GF_MIN(k + RUN, taps->count); k < stop; k++, columns += channels)
                for (int c = 0; c < channels; c++)
                    run[c] += taps->weight[k] * columns[c];
            for (int c = 0; c < channels; c++)
                total[c] += run[c];
        }
        for (int c = 0; c < channels; c++)
            out[c] = total[c];
    }
}

GF_INLINE void uncover(float *restrict color, const float *coverage, gf_depth depth)
{
#pragma GCC unroll 1 /* or it is unrolled before it can be vectorised */
    for (int k = 0; k < LANES; k++)
        color[k] = gf_uncovered(color[k], coverage[k], depth);
}

GF_INLINE void store_values(void *restrict to, const float *from, int count, gf_depth depth)
{
    int i = 0;
#ifdef __AVX2__
    /* Sums of bytes are small and finite, so they can saturate as integers. */
    for (; depth == GF_U8 && i + 32 <= count; i += 32) {
        __m256i v[4];
        for (int k = 0; k < 4; k++)
            v[k] = _mm256_cvttps_epi32(_mm256_load_ps(from + i + 8 * k) + 0.5f);
        const __m256i packed =
            _mm256_packus_epi16(_mm256_packs_epi32(v[0], v[1]), _mm256_packs_epi32(v[2], v[3]));
        _mm256_storeu_si256(
            (__m256i *)((uint8_t *)to + i),
            _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    }
#endif
    for (; i < count; i++)
        gf_store_value(to, i, depth, from[i]);
}

GF_INLINE void store_outputs(const tile *t, int top, int rows, gf_depth depth)
{
    const gf_view *out = &t->call->out;
    const int channels = gf_channels(out->shape.layout), samples = t->width * channels;
    for (int i = 0; channels % 2 == 0 && i < samples; i += channels) {
        floats *coverage = t->outputs + i + channels - 1;
        for (int c = 0; c < channels - 1; c++)
            uncover((float *)(t->outputs + i + c), (float *)coverage, depth);
        *coverage *= gf_full_value(depth);
    }
    for (int at = 0; at < samples; at += STRIP) {
        floats strips[LANES][STRIP_VECTORS];
        const int count = GF_MIN(samples - at, STRIP);
        transpose((float *)strips, STRIP, (float *)(t->outputs + at), LANES, count, rows);
        for (int r = 0; r < rows; r++)
            store_values(gf_row(out, top + r) + (t->left * channels + at) * gf_sample_bytes(depth),
                         (float *)strips[r], count, depth);
    }
}

static void make_tile(tile *t)
{
    const gf_shape shape = t->call->out.shape;
    const int channels = gf_channels(shape.layout);
    const gf_taps *last = gf_taps_at(t->call->table, t->x, t->left + t->width - 1);
    t->first = gf_taps_at(t->call->table, t->x, t->left)->first * channels;
    t->samples = (last->first + last->count) * channels - t->first;

    /* What idle lanes hold must not be slow denormals. */
    for (int r = t->rows; r % LANES; r++)
        memset(t->by_row + r * t->pitch, 0, t->samples * sizeof(float));
    const gf_rows rows = gf_step_reads(t->call->step, (gf_rows){t->top, t->top + t->rows});
    for (int y = rows.top; y < rows.bottom; y = gf_next_run(y))
        sum_down(t, (gf_rows){y, GF_MIN(gf_next_run(y), rows.bottom)});
    for (int r = 0; r < t->rows; r += LANES) {
        transpose((float *)t->by_column, LANES, t->by_row + r * t->pitch, t->pitch, LANES,
                  t->samples);
        GF_WITH_CHANNELS(channels, sum_along, t);
        GF_WITH_DEPTH(shape.depth, store_outputs, t, t->top + r, GF_MIN(t->rows - r, LANES));
    }
}

void GF_ISA_NAME(gf_resize_cpu)(const gf_call *call)
{
    const gf_resize_args *args = call->step->args;
    const int pixels = gf_cpu_tile_pixels(args->x, call->in.shape), width = call->out.shape.width;
    const int across = gf_tile_outputs(args->x, pixels, GF_RESIZE_CPU_OUTPUTS);
    tile t = {call, args->x, args->y, .pitch = gf_cpu_tile_pitch(args->x, call->in.shape)};
    t.by_column = call->scratch;
    t.outputs = t.by_column + t.pitch;
    t.by_row = (float *)(t.outputs + 4 * GF_RESIZE_CPU_OUTPUTS);

    for (t.top = call->out.top; t.top < call->out.bottom; t.top += GF_RESIZE_CPU_ROWS) {
        t.rows = GF_MIN(call->out.bottom - t.top, GF_RESIZE_CPU_ROWS);
        for (t.left = 0; t.left < width; t.left += across) {
            t.width = GF_MIN(width - t.left, across);
            make_tile(&t);
        }
    }
}

GF_INLINE void pick_pixels(uint8_t *restrict to, const uint8_t *from, const gf_call *call,
                           gf_depth depth, int channels)
{
    const gf_axis axis = ((const gf_resize_args *)call->step->args)->x;
    const int bytes = channels * gf_sample_bytes(depth);
    for (int x = 0; x < call->out.shape.width; x++, to += bytes) {
        const uint8_t *pixel = from + gf_taps_at(call->table, axis, x)->first * bytes;
        if (channels % 2 == 0 && gf_load_value(pixel, channels - 1, depth) == 0.0f)
            memset(to, 0, bytes);
        else
            memcpy(to, pixel, bytes);
    }
}

GF_INLINE void pick_row(uint8_t *to, const uint8_t *from, const gf_call *call, gf_depth depth)
{
    GF_WITH_CHANNELS(gf_channels(call->out.shape.layout), pick_pixels, to, from, call, depth);
}

void GF_ISA_NAME(gf_nearest_cpu)(const gf_call *call)
{
    const gf_resize_args *args = call->step->args;
    const gf_view *out = &call->out;
    for (int y = out->top, previous = -1; y < out->bottom; y++) {
        const int source = gf_taps_at(call->table, args->y, y)->first;
        if (source == previous)
            memcpy(gf_row(out, y), gf_row(out, y - 1), gf_row_bytes(out->shape));
        else
            GF_WITH_DEPTH(out->shape.depth, pick_row, gf_row(out, y), gf_row(&call->in, source),
                          call);
        previous = source;
    }
}
