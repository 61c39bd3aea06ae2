/* The parts of the tuned kernel that are compiled for each depth, channel count and filter. */
#include "filters/warp/run.h"

enum { WINDOW_PITCH = GF_WARP_MAX_TAPS * 16 }; /* a row of the widest taps, in whole loads */

GF_INLINE void find_weights(run_floats *restrict weights, const float *fractions, int taps)
{
    for (int i = 0; i < RUN; i++) {
        float weight[GF_WARP_MAX_TAPS];
        gf_warp_weights(weight, fractions[i], taps);
        GF_UNROLL(6)
        for (int k = 0; k < taps; k++)
            if (k != gf_warp_centre(taps))
                weights[k][i] = weight[k];
    }
}

/* Word `k` of each lane's address goes to that lane of to[k]. It loads 8 bytes, or multiples of 16.
 */
GF_INLINE void load_words(words *to, const uint8_t *base, const int64_t *offsets, int count)
{
#ifdef __AVX2__
    if (count <= 2) {
        __m128 pairs[4];
        GF_UNROLL(4)
        for (int i = 0; i < 4; i++)
            pairs[i] = _mm_loadh_pi((__m128)_mm_loadu_si64(base + offsets[2 * i]),
                                    (const __m64 *)(base + offsets[2 * i + 1]));
        const __m256 a = _mm256_set_m128(pairs[2], pairs[0]),
                     b = _mm256_set_m128(pairs[3], pairs[1]);
        to[0] = (words)_mm256_shuffle_ps(a, b, 0x88);
        to[1] = (words)_mm256_shuffle_ps(a, b, 0xDD);
        return;
    }
    GF_UNROLL(6)
    for (int k = 0; k < count; k += 4, base += 16) {
        __m256i v[4];
        GF_UNROLL(4)
        for (int i = 0; i < 4; i++)
            v[i] = _mm256_loadu2_m128i((const void *)(base + offsets[i + 4]),
                                       (const void *)(base + offsets[i]));
        const __m256i a = _mm256_unpacklo_epi32(v[0], v[1]), b = _mm256_unpacklo_epi32(v[2], v[3]);
        const __m256i c = _mm256_unpackhi_epi32(v[0], v[1]), d = _mm256_unpackhi_epi32(v[2], v[3]);
        to[k] = (words)_mm256_unpacklo_epi64(a, b);
        to[k + 1] = (words)_mm256_unpackhi_epi64(a, b);
        to[k + 2] = (words)_mm256_unpacklo_epi64(c, d);
        to[k + 3] = (words)_mm256_unpackhi_epi64(c, d);
    }
#else
    for (int k = 0; k < count; k++) {
        int word[LANES];
        for (int i = 0; i < LANES; i++)
            memcpy(&word[i], base + offsets[i] + 4 * k, 4);
        to[k] = (words){word[0], word[1], word[2], word[3]};
    }
#endif
}

GF_INLINE floats value_at(const words *row, int i, gf_depth depth)
{
    if (depth == GF_F32)
        return (floats)row[i];
#ifdef __AVX2__
    if (depth == GF_U8) { /* one instruction, where a shift and a mask are two */
        const words bytes = ((words){0, 4, 8, 12, 0, 4, 8, 12} + i % 4) | ~0xFF;
        return _mm256_cvtepi32_ps(_mm256_shuffle_epi8((__m256i)row[i / 4], (__m256i)bytes));
    }
#endif
    const int bits = 8 << depth;
    return __builtin_convertvector(row[i * bits / 32] >> i * bits % 32 & (int)gf_full_sample(depth),
                                   floats);
}

/* gf_warp_term() and gf_warp_mix(), with a pixel in each lane. */
GF_INLINE floats term_at(const words *row, int tap, int c, gf_depth depth, int channels)
{
    const floats value = value_at(row, tap * channels + c, depth);
    if (channels % 2)
        return value;
    const floats coverage =
        value_at(row, tap * channels + channels - 1, depth) * gf_coverage(1, depth);
    if (c == channels - 1)
        return coverage;
    const words kept = depth == GF_F32 ? coverage != 0.0f : ~(words){0};
    return (floats)((words)(value * coverage) & kept);
}

GF_INLINE floats mix(const floats *value, const run_floats *weights, int first, int taps)
{
    const int centre = gf_warp_centre(taps);
    floats sum = value[centre];
    GF_UNROLL(6)
    for (int i = 0; i < taps; i++)
        if (i != centre)
            sum += *(const floats *)&weights[i][first] * (value[i] - value[centre]);
    return sum;
}

typedef uint8_t windows[GF_WARP_MAX_TAPS][LANES][WINDOW_PITCH];

/* Copies the taps of some pixels, if any of them is near an edge. */
static bool copy_windows(windows to, const run *r, int first)
{
    const gf_shape in = r->in.shape;
    const int taps = r->args.taps, bytes = gf_pixel_bytes(in);
    bool inside = true;
    for (int i = first; i < first + LANES; i++)
        inside &= is_inside(r, r->at.x[i], r->at.y[i]);
    for (int i = 0; !inside && i < LANES; i++) {
        const int left = r->at.x[first + i] - gf_warp_centre(taps),
                  top = r->at.y[first + i] - gf_warp_centre(taps);
        for (int j = 0; j < taps; j++) {
            const uint8_t *row = gf_row(&r->in, GF_CLAMP(top + j, 0, in.height - 1));
            if (left >= 0 && left + taps <= in.width)
                memcpy(to[j][i], row + left * bytes, taps * bytes);
            else
                for (int k = 0; k < taps; k++)
                    memcpy(to[j][i] + k * bytes, row + GF_CLAMP(left + k, 0, in.width - 1) * bytes,
                           bytes);
        }
    }
    return !inside;
}

GF_INLINE void mix_windows(run_floats *terms, const run *r, int taps, gf_depth depth, int channels)
{
    const ptrdiff_t bytes = channels * gf_sample_bytes(depth);
    windows copies;
    int64_t in_copies[LANES];
    for (int i = 0; i < LANES; i++)
        in_copies[i] = i * WINDOW_PITCH;
    for (int first = 0; first < r->count; first += LANES) {
        const bool copied = !r->at.inside && copy_windows(copies, r, first);
        const ptrdiff_t stride = copied ? (ptrdiff_t)sizeof copies[0] : r->in.stride;
        const uint8_t *base =
            copied ? copies[0][0] : r->in.data - gf_warp_centre(taps) * (stride + bytes);
        const int64_t *offsets = copied ? in_copies : r->at.offset + first;

        floats rows[4][GF_WARP_MAX_TAPS];
        GF_UNROLL(2)
        for (int j = 0; j < taps; j++, base += stride) {
            words row[WINDOW_PITCH / 4];
            load_words(row, base, offsets, GF_DIV_UP(taps * (int)bytes, 4));
            GF_UNROLL(4)
            for (int c = 0; c < channels; c++) {
                floats values[GF_WARP_MAX_TAPS];
                GF_UNROLL(6)
                for (int i = 0; i < taps; i++)
                    values[i] = term_at(row, i, c, depth, channels);
                rows[c][j] = mix(values, r->wx, first, taps);
            }
        }
        for (int c = 0; c < channels; c++)
            *(floats *)&terms[c][first] = mix(rows[c], r->wy, first, taps);
    }
}

GF_INLINE void mix_at_depth(run_floats *terms, const run *r, int taps, gf_depth depth)
{
    GF_WITH_CHANNELS(gf_channels(r->in.shape.layout), mix_windows, terms, r, taps, depth);
}

GF_INLINE void interpolate_with(run_floats *terms, run *r, int taps)
{
    find_weights(r->wx, r->at.tx, taps);
    find_weights(r->wy, r->at.ty, taps);
    GF_WITH_DEPTH(r->in.shape.depth, mix_at_depth, terms, r, taps);
}

void GF_ISA_NAME(gf_warp_mix_run)(run_floats *terms, run *r)
{
    if (r->args.taps == GF_WARP_LINEAR)
        interpolate_with(terms, r, GF_WARP_LINEAR);
    else if (r->args.taps == GF_WARP_CUBIC)
        interpolate_with(terms, r, GF_WARP_CUBIC);
    else
        interpolate_with(terms, r, GF_WARP_LANCZOS3);
}

#ifdef __AVX2__
/* Mixes of bytes are small and finite, so they can saturate as integers. */
GF_INLINE void store_bytes(uint8_t *restrict to, const run *r, int channels)
{
    uint8_t interleave[32];
    int gather[LANES];
    GF_UNROLL(32)
    for (int i = 0; i < 32; i++)
        interleave[i] = i % 16 % channels * 4 + i % 16 / channels % 4;
    GF_UNROLL(8)
    for (int i = 0; i < LANES; i++)
        gather[i] = i / channels * 4 + i % channels;

    for (int first = 0; first < RUN; first += LANES) {
        const floats last = *(const floats *)&r->terms[channels - 1][first];
        const words visible = last * 255.0f + 0.5f >= 1.0f;
        __m256i levels[4] = {0};
        GF_UNROLL(4)
        for (int c = 0; c < channels; c++) {
            floats value = *(const floats *)&r->terms[c][first];
            if (channels % 2 == 0 && c == channels - 1)
                value *= 255.0f;
            else if (channels % 2 == 0)
                value = (floats)((words)(value / last) & visible);
            levels[c] = _mm256_cvttps_epi32(value + 0.5f);
        }
        const __m256i planes = _mm256_packus_epi16(_mm256_packs_epi32(levels[0], levels[1]),
                                                   _mm256_packs_epi32(levels[2], levels[3]));
        const __m256i halves = _mm256_shuffle_epi8(planes, _mm256_loadu_si256((void *)interleave));
        const __m256i pixels =
            _mm256_permutevar8x32_epi32(halves, _mm256_loadu_si256((void *)gather));
        memcpy(to + first * channels, &pixels, LANES * channels);
    }
}
#endif

GF_INLINE void store_pixels(uint8_t *restrict to, const run *r, gf_depth depth, int channels)
{
#ifdef __AVX2__
    if (depth == GF_U8) {
        store_bytes(to, r, channels);
        return;
    }
#endif
    for (int i = 0; i < RUN; i++) {
        GF_UNROLL(4)
        for (int c = 0; c < channels; c++)
            gf_store(to, i * channels + c, depth,
                     gf_warp_sample(r->terms[c][i], r->terms[channels - 1][i], c, depth, channels));
    }
}

GF_INLINE void store_at_depth(uint8_t *to, const run *r, gf_depth depth)
{
    GF_WITH_CHANNELS(gf_channels(r->in.shape.layout), store_pixels, to, r, depth);
}

void GF_ISA_NAME(gf_warp_store_run)(uint8_t *to, const run *r)
{
    GF_WITH_DEPTH(r->in.shape.depth, store_at_depth, to, r);
}
