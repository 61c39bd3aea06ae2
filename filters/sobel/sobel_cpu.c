#include "filters/rows.h"
#include "filters/sobel/sobel.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Rows of samples in which the next pixel is `next` away, so one loop serves all layouts. */
typedef struct source {
    const uint8_t *above, *middle, *below;
    int next;
} source;

/* Compilers find neither the paired squares nor the saturating packs, so x86 gets them by hand. */
#if defined(__AVX512BW__)
typedef int16_t lanes __attribute__((vector_size(64)));

static lanes widen(const uint8_t *bytes)
{
    return (lanes)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)bytes));
}

/* The rounded root or one less, since an exact root of this width is slow. */
static __m512i low_root(__m512i squares)
{
    const __m512 n = _mm512_cvtepi32_ps(squares);
    return _mm512_cvttps_epi32(
        _mm512_mul_ps(n, _mm512_rsqrt14_ps(_mm512_max_ps(n, _mm512_set1_ps(1)))));
}

static void store_lengths(uint8_t *out, lanes gx, lanes gy)
{
    const __m512i low = _mm512_unpacklo_epi16((__m512i)gx, (__m512i)gy),
                  high = _mm512_unpackhi_epi16((__m512i)gx, (__m512i)gy);
    const __m512i first = _mm512_madd_epi16(low, low), second = _mm512_madd_epi16(high, high);
    const __m512i root = _mm512_min_epi16(_mm512_packs_epi32(low_root(first), low_root(second)),
                                          _mm512_set1_epi16(254));
    /* A root rounds up if its square is above k * (k + 1). */
    const __m512i next = _mm512_add_epi16(root, _mm512_set1_epi16(1));
    const __mmask32 up =
        _mm512_cmpgt_epu16_mask(_mm512_packus_epi32(first, second), _mm512_mullo_epi16(root, next));
    _mm256_storeu_si256((__m256i *)out,
                        _mm512_cvtepi16_epi8(_mm512_mask_mov_epi16(root, up, next)));
}
#elif defined(__AVX2__)
typedef int16_t lanes __attribute__((vector_size(32)));

static lanes widen(const uint8_t *bytes)
{
    return (lanes)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)bytes));
}

/* The rounded lengths of eight (gx, gy) pairs. No root is exactly a half. */
static __m256i lengths(__m256i pairs)
{
    return _mm256_cvtps_epi32(_mm256_sqrt_ps(_mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, pairs))));
}

static void store_lengths(uint8_t *out, lanes gx, lanes gy)
{
    const __m256i levels =
        _mm256_packs_epi32(lengths(_mm256_unpacklo_epi16((__m256i)gx, (__m256i)gy)),
                           lengths(_mm256_unpackhi_epi16((__m256i)gx, (__m256i)gy)));
    _mm_storeu_si128((__m128i *)out, _mm_packus_epi16(_mm256_castsi256_si128(levels),
                                                      _mm256_extracti128_si256(levels, 1)));
}
#endif

#ifdef __AVX2__
/*
 * Does whole vectors, and returns where they end. A run is stored only when it is complete: Intel
 * holds a load behind any store with the same low 12 address bits, as the output often has.
 */
static int plain_vectors(uint8_t *out, source s, int first, int end)
{
    enum { LANES = sizeof(lanes) / 2, RUN = 512, AHEAD = 1536 };
    _Alignas(64) uint8_t run[RUN];
    for (int count; (count = GF_MIN(RUN, (end - first) / LANES * LANES)) > 0; first += count) {
        for (int k = 0; k < count; k += LANES) {
            const ptrdiff_t i = first + k, left = i - s.next, right = i + s.next;
            gf_prefetch(s.below + i + AHEAD, 1);
            gf_prefetch(out + i + AHEAD, 1);
            const lanes falling = widen(s.below + right) - widen(s.above + left);
            const lanes rising = widen(s.above + right) - widen(s.below + left);
            const lanes across = widen(s.middle + right) - widen(s.middle + left);
            const lanes down = widen(s.below + i) - widen(s.above + i);
            store_lengths(run + k, falling + rising + across + across,
                          falling - rising + down + down);
        }
        count == RUN ? memcpy(out + first, run, RUN) : memcpy(out + first, run, count);
    }
    return first;
}
#endif

/* 8-bit gradients fit 16-bit lanes, which makes twice as many at once as float would. */
static void plain_bytes(uint8_t *restrict out, source s, int first, int end)
{
#ifdef __AVX2__
    first = plain_vectors(out, s, first, end);
#endif
    for (ptrdiff_t i = first; i < end; i++) {
        const ptrdiff_t left = i - s.next, right = i + s.next;
        const int16_t falling = s.below[right] - s.above[left];
        const int16_t rising = s.above[right] - s.below[left];
        const int16_t gx = falling + rising + 2 * (s.middle[right] - s.middle[left]);
        const int16_t gy = falling - rising + 2 * (s.below[i] - s.above[i]);
        const int length = (int)(sqrtf((float)(gx * gx + gy * gy)) + 0.5f);
        out[i] = GF_MIN(length, 255);
    }
}

GF_INLINE void any_samples(uint8_t *restrict out, source s, int first, int end, gf_sobel_args args,
                           gf_depth depth)
{
    for (ptrdiff_t i = first; i < end; i++) {
        float v[3][3];
        for (int k = 0; k < 3; k++) {
            v[0][k] = gf_load_value(s.above, i + (k - 1) * s.next, depth);
            v[1][k] = gf_load_value(s.middle, i + (k - 1) * s.next, depth);
            v[2][k] = gf_load_value(s.below, i + (k - 1) * s.next, depth);
        }
        gf_store(out, i, depth, gf_sobel_window(v, args, depth));
    }
}

static void edge_samples(const gf_call *call, int y, int first, int end)
{
    const gf_sobel_args *args = call->step->args;
    for (int i = first; i < end; i++)
        gf_store(gf_row(&call->out, y), i, call->out.shape.depth,
                 gf_sobel_sample(&call->in, i, y, call->step->border, *args));
}

void GF_ISA_NAME(gf_sobel_cpu)(const gf_call *call)
{
    const gf_sobel_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    const int channels = gf_channels(shape.layout), samples = gf_row_samples(shape);
    const int inner_end = GF_MAX(samples - channels, channels);

    for (int y = call->out.top; y < call->out.bottom; y++) {
        uint8_t *out = gf_row(&call->out, y);
        const source s = {gf_row_or_zeros(call, y - 1, call->scratch), gf_row(&call->in, y),
                          gf_row_or_zeros(call, y + 1, call->scratch), channels};
        if (shape.depth == GF_U8 && args->direction == GF_BOTH && args->scale == 1.0f)
            plain_bytes(out, s, channels, inner_end);
        else
            GF_WITH_DEPTH(shape.depth, any_samples, out, s, channels, inner_end, *args);
        gf_copy_alpha(out, s.middle, shape);
        edge_samples(call, y, 0, channels);
        edge_samples(call, y, inner_end, samples);
    }
}
