#include "filters/rows.h"
#include "filters/sobel/sobel.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Rows are runs of samples in which the next pixel is `next` away, so one loop serves all layouts.
 */
typedef struct source {
    const uint8_t *above, *middle, *below;
    int next;
} source;

#ifdef __AVX2__
static __m256i widen(const uint8_t *bytes)
{
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)bytes));
}

/* The rounded lengths of eight (gx, gy) pairs. No root is exactly a half. */
static __m256i lengths(__m256i pairs)
{
    return _mm256_cvtps_epi32(_mm256_sqrt_ps(_mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, pairs))));
}

/* plain_bytes() on 16 samples. Compilers find neither the paired squares nor the saturating packs.
 */
GF_INLINE void plain_vector(uint8_t *out, source s, ptrdiff_t i)
{
    const ptrdiff_t left = i - s.next, right = i + s.next;
    const __m256i falling = _mm256_sub_epi16(widen(s.below + right), widen(s.above + left));
    const __m256i rising = _mm256_sub_epi16(widen(s.above + right), widen(s.below + left));
    const __m256i across = _mm256_sub_epi16(widen(s.middle + right), widen(s.middle + left));
    const __m256i down = _mm256_sub_epi16(widen(s.below + i), widen(s.above + i));
    const __m256i gx =
        _mm256_add_epi16(_mm256_add_epi16(falling, rising), _mm256_add_epi16(across, across));
    const __m256i gy =
        _mm256_add_epi16(_mm256_sub_epi16(falling, rising), _mm256_add_epi16(down, down));
    const __m256i levels = _mm256_packs_epi32(lengths(_mm256_unpacklo_epi16(gx, gy)),
                                              lengths(_mm256_unpackhi_epi16(gx, gy)));
    _mm_storeu_si128((__m128i *)(out + i), _mm_packus_epi16(_mm256_castsi256_si128(levels),
                                                            _mm256_extracti128_si256(levels, 1)));
}
#endif

/* 8-bit gradients fit 16-bit lanes, which makes twice as many at once as float would. */
static void plain_bytes(uint8_t *restrict out, source s, int first, int end)
{
#ifdef __AVX2__
    for (; first + 16 <= end; first += 16)
        plain_vector(out, s, first);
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
