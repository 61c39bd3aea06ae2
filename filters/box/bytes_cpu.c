/* The running box on bytes. With alpha, the sums are kept in a plane for each channel. */
#include "core/unroll.h"
#include "filters/box/running.h"

#ifdef __AVX512F__
#include <immintrin.h>
#endif

typedef uint32_t quad __attribute__((vector_size(16), may_alias, aligned(4)));

/* These touch up to three sums past the end. A pixel is a vector, with a lane to spare. */
static void prefix_sums_of_three(uint32_t *restrict to, const uint32_t *from, int count)
{
    quad sum = {0};
    GF_UNROLL(4)
    for (int i = 0; i < count; i += 3)
        *(quad *)(to + i) = sum += *(const quad *)(from + i);
}

static void prefix_sums(uint32_t *restrict to, const uint32_t *from, int count)
{
    typedef uint64_t halves __attribute__((vector_size(16)));
    quad carry = {0};
    int i = 0;
#ifdef __AVX512F__
    const __m512i zero = _mm512_setzero_si512();
    __m512i total = zero;
    for (; i + 16 <= count; i += 16) {
        __m512i sum = _mm512_loadu_si512(from + i);
        sum = _mm512_add_epi32(sum, _mm512_alignr_epi32(sum, zero, 15));
        sum = _mm512_add_epi32(sum, _mm512_alignr_epi32(sum, zero, 14));
        sum = _mm512_add_epi32(sum, _mm512_alignr_epi32(sum, zero, 12));
        sum = _mm512_add_epi32(sum, _mm512_alignr_epi32(sum, zero, 8));
        _mm512_storeu_si512(to + i, _mm512_add_epi32(sum, total));
        total = _mm512_add_epi32(total, _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sum));
    }
    carry = (quad)_mm512_castsi512_si128(total);
#endif
    GF_UNROLL(2)
    for (; i < count; i += 4) {
        quad sum = *(const quad *)(from + i);
        sum += (quad)((halves)sum << 32);
        sum += (quad){sum[1], sum[1], sum[1], sum[1]} & (quad){0, 0, ~0u, ~0u};
        *(quad *)(to + i) = sum + carry;
        carry += (quad){sum[3], sum[3], sum[3], sum[3]};
    }
}

GF_INLINE void pad_columns(uint32_t *columns, int width, int radius, gf_border border, int channels)
{
    gf_pad_row(columns, width, radius, channels * sizeof *columns, border);
}

/* For rounded_mean(). It is a little low, so that an estimate is right or one short. */
GF_INLINE float inverse_of(uint32_t divisor)
{
    return 1.999998f / (float)(int)divisor;
}

/* gf_box_mean() for a divisor of 5 or more. The sum is halved to convert it as a signed number. */
GF_INLINE uint32_t rounded_mean(uint32_t sum, uint32_t divisor, float inverse)
{
    sum += divisor / 2;
    const uint32_t estimate = (int)((float)(int)(sum / 2) * inverse);
    return estimate + ((int)(sum - estimate * divisor) >= (int)divisor);
}

static void write_means(uint8_t *restrict out, const uint32_t *prefix, int samples, int span,
                        int area)
{
    /* An odd area keeps a mean 1 / (2 area) from a half: up to here, more than a float's error. */
    enum { FLOAT_AREA = 101 * 101 };
    const float exact_inverse = 1.0f / (float)area, inverse = inverse_of(area);
    if (area <= FLOAT_AREA) {
        for (int i = 0; i < samples; i++)
            out[i] = (int)((float)(int)(prefix[i + span] - prefix[i]) * exact_inverse + 0.5f);
    } else {
        for (int i = 0; i < samples; i++)
            out[i] = rounded_mean(prefix[i + span] - prefix[i], area, inverse);
    }
}

static void plain_box(const gf_call *call)
{
    const gf_box_args args = *(const gf_box_args *)call->step->args;
    const gf_shape shape = call->in.shape;
    const int channels = gf_channels(shape.layout), samples = gf_row_samples(shape);
    const int span = (2 * args.radius + 1) * channels;
    const gf_box_rows rows = gf_box_lay_out(call, channels * sizeof(uint32_t), 1);
    uint32_t *restrict columns = rows.columns;

    gf_box_clear(call, rows);
    for (int y = call->out.top - 2 * args.radius; y < call->out.bottom; y++) {
        const gf_box_move move = gf_box_move_to(call, y, rows.zeros);
        for (int i = 0; i < samples; i++)
            columns[i] += (int16_t)(move.gained[i] - move.lost[i]);
        if (y < call->out.top)
            continue;

        GF_WITH_CHANNELS(channels, pad_columns, columns, shape.width, args.radius,
                         call->step->border);
        (channels == 1 ? prefix_sums : prefix_sums_of_three)(rows.spare, rows.padded,
                                                             samples + span);
        write_means(gf_row(&call->out, y), rows.spare, samples, span, args.area);
    }
}

/* A whole pixel of two or four bytes, so that its channels come out by shifts. */
GF_INLINE uint32_t load_pixel(const uint8_t *row, int x, int channels)
{
    uint16_t pair;
    uint32_t word;
    return channels == 2 ? *(uint16_t *)memcpy(&pair, row + 2 * x, 2)
                         : *(uint32_t *)memcpy(&word, row + 4 * x, 4);
}

GF_INLINE uint32_t term(uint32_t pixel, int c, int channels)
{
    const uint32_t alpha = pixel >> 8 * (channels - 1);
    return c == channels - 1 ? alpha : (pixel >> 8 * c & 0xFF) * alpha;
}

GF_INLINE void slide_planes(uint32_t *restrict columns, size_t plane, gf_box_move move, int width,
                            int channels)
{
    enum { RUN = 128, AHEAD = 1536 };
    for (int first = 0; first < width; first += RUN) {
        gf_prefetch(move.gained + first * channels + AHEAD, RUN * channels);
        gf_prefetch(move.lost + first * channels + AHEAD, RUN * channels);
        const int end = GF_MIN(first + RUN, width);
        GF_INDEPENDENT
        for (int x = first; x < end; x++) {
            const uint32_t gained = load_pixel(move.gained, x, channels);
            const uint32_t lost = load_pixel(move.lost, x, channels);
            for (int c = 0; c < channels; c++)
                columns[c * plane + x] += term(gained, c, channels) - term(lost, c, channels);
        }
    }
}

/* Adds up the `taps` sums after the first. With no taps, they are prefix sums, `span` apart. */
GF_INLINE uint32_t window(const uint32_t *sums, int span, int taps)
{
    uint32_t sum = taps ? 0 : sums[span] - sums[0];
    for (int k = 1; k <= taps; k++)
        sum += sums[k];
    return sum;
}

GF_INLINE void write_weighted(uint8_t *restrict out, const uint32_t *sums, size_t plane, int width,
                              gf_box_args args, int taps, int channels)
{
    const int span = 2 * args.radius + 1;
    const float inverse_area = inverse_of(args.area);
    for (ptrdiff_t x = 0; x < width; x++) {
        const uint32_t weight = window(sums + (channels - 1) * plane + x, span, taps);
        const uint32_t alpha = rounded_mean(weight, args.area, inverse_area),
                       divisor = GF_MAX((int)weight, 1);
        uint32_t colors = 0;
        GF_UNROLL(3)
        for (int c = 0; c < channels - 1; c++)
            colors |=
                rounded_mean(window(sums + c * plane + x, span, taps), divisor, inverse_of(divisor))
                << 8 * c;
        const uint32_t word = (alpha ? colors : 0) | alpha << 8 * (channels - 1);
        const uint16_t pair = word;
        channels == 2 ? memcpy(out + 2 * x, &pair, 2) : memcpy(out + 4 * x, &word, 4);
    }
}

GF_INLINE void weighted_row(uint8_t *out, gf_box_rows rows, int width, gf_box_args args,
                            int channels)
{
    const size_t plane = rows.plane / sizeof(uint32_t);
    const uint32_t *padded = rows.padded;
    uint32_t *prefix = rows.spare;
    /* A run's sums fit the level 1 cache. */
    const int run = args.radius <= 2 ? 128 : GF_ROUND_UP(256 + 8 * args.radius, 64);
    for (int x = 0; x < width; x += run, out += run * channels) {
        const int count = GF_MIN(run, width - x);
        if (args.radius <= 2) {
            gf_prefetch(out + 2 * run * channels, run * channels);
            if (args.radius == 1)
                write_weighted(out, padded + x, plane, count, args, 3, channels);
            else
                write_weighted(out, padded + x, plane, count, args, 5, channels);
            continue;
        }
        for (int c = 0; c < channels; c++) {
            gf_prefetch(out + c * count, count);
            prefix_sums(prefix + c * plane, padded + c * plane + x, count + 2 * args.radius + 1);
        }
        write_weighted(out, prefix, plane, count, args, 0, channels);
    }
}

GF_INLINE void weighted_box(const gf_call *call, int channels)
{
    const gf_box_args args = *(const gf_box_args *)call->step->args;
    const gf_box_rows rows = gf_box_lay_out(call, sizeof(uint32_t), channels);
    const size_t plane = rows.plane / sizeof(uint32_t);
    const int width = call->in.shape.width;
    uint32_t *columns = rows.columns;

    gf_box_clear(call, rows);
    for (int y = call->out.top - 2 * args.radius; y < call->out.bottom; y++) {
        slide_planes(columns, plane, gf_box_move_to(call, y, rows.zeros), width, channels);
        if (y < call->out.top)
            continue;
        for (int c = 0; c < channels; c++)
            pad_columns(columns + c * plane, width, args.radius, call->step->border, 1);
        weighted_row(gf_row(&call->out, y), rows, width, args, channels);
    }
}

void GF_ISA_NAME(gf_box_bytes)(const gf_call *call)
{
    const gf_layout layout = call->in.shape.layout;
    if (!gf_has_alpha(layout))
        plain_box(call);
    else if (layout == GF_GRAYA)
        weighted_box(call, 2);
    else
        weighted_box(call, 4);
}
