/*
 * Integer column sums run down the band, gaining a row and losing a row. Across, a window's sum is
 * the difference of two prefix sums. Sums wrap around harmlessly: only differences are used.
 */
#include "core/memory.h"
#include "filters/box/box.h"
#include "filters/box/prefix.h"
#include "filters/rows.h"

typedef struct workspace {
    void *columns; /* with room for radius + 1 pixels before and radius after */
    void *spare;   /* as long as all that */
    void *zeros;
} workspace;

static workspace lay_out(const gf_call *call, size_t sum_bytes)
{
    const size_t pixel = gf_channels(call->in.shape.layout) * sum_bytes;
    const size_t before = GF_ROUND_UP((call->step->halo + 1) * pixel, GF_CACHE_LINE);
    const size_t row =
        before + GF_ROUND_UP((call->in.shape.width + call->step->halo) * pixel, GF_CACHE_LINE);
    uint8_t *scratch = call->scratch;
    return (workspace){scratch + before, scratch + row, scratch + 2 * row};
}

/* Radius 1 and 2 on bytes without alpha: direct sums in 16-bit lanes beat running ones. */
GF_INLINE void small_box(const gf_call *call, int radius)
{
    enum { MAX_SIZE = 5 };
    const gf_shape shape = call->in.shape;
    const int size = 2 * radius + 1, channels = gf_channels(shape.layout);
    const int samples = gf_row_samples(shape);
    const workspace w = lay_out(call, sizeof(uint16_t));
    uint16_t *restrict columns = w.columns;

    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *rows[MAX_SIZE];
        for (int k = 0; k < size; k++)
            rows[k] = gf_row_or_zeros(call, y + k - radius, w.zeros);
        for (int i = 0; i < samples; i++) {
            uint16_t sum = 0;
            for (int k = 0; k < size; k++)
                sum += rows[k][i];
            columns[i] = sum;
        }
        gf_pad_row(columns, shape.width, radius, channels * sizeof *columns, call->step->border);

        uint8_t *restrict out = gf_row(&call->out, y);
        for (ptrdiff_t i = 0; i < samples; i++) {
            uint16_t sum = size * size / 2;
            for (int k = -radius; k <= radius; k++)
                sum += columns[i + k * channels];
            out[i] = sum / (uint16_t)(size * size);
        }
    }
}

/* The running sums are 64-bit if `wide`, else 32-bit. */
typedef struct kind {
    gf_depth depth;
    int weighted_channels; /* 2 or 4 with alpha, else 0 */
    bool wide;
} kind;

GF_INLINE void add_to(void *sums, ptrdiff_t i, uint32_t gained, uint32_t lost, kind k)
{
    if (k.wide)
        ((uint64_t *)sums)[i] += (uint64_t)gained - lost;
    else
        ((uint32_t *)sums)[i] += gained - lost;
}

GF_INLINE void slide_down(void *restrict columns, const uint8_t *gained, const uint8_t *lost,
                          int samples, kind k)
{
    const int group = GF_MAX(k.weighted_channels, 1);
    for (int x = 0; x < samples / group; x++) {
        for (int c = 0; c < group; c++) {
            const int i = x * group + c;
            const bool weighted = c < group - 1;
            const uint32_t gained_weight =
                weighted ? gf_load(gained, i - c + group - 1, k.depth) : 1;
            const uint32_t lost_weight = weighted ? gf_load(lost, i - c + group - 1, k.depth) : 1;
            add_to(columns, i, gf_load(gained, i, k.depth) * gained_weight,
                   gf_load(lost, i, k.depth) * lost_weight, k);
        }
    }
}

GF_INLINE uint64_t window_sum(const void *prefix, ptrdiff_t i, int span, kind k)
{
    if (k.wide)
        return ((const uint64_t *)prefix)[i + span] - ((const uint64_t *)prefix)[i];
    return (uint32_t)(((const uint32_t *)prefix)[i + span] - ((const uint32_t *)prefix)[i]);
}

/*
 * Rounds sum / divisor, given 1 / divisor. The quarter keeps the product clear of whole numbers by
 * more than its error, as long as the sum is under 2^49.
 */
GF_INLINE uint32_t quotient(double sum, double inverse)
{
    return (uint32_t)(int)((sum + 0.25) * inverse + 0.5);
}

GF_INLINE void write_means(uint8_t *restrict out, const void *prefix, int samples, int span,
                           int area, kind k)
{
    const double inverse = 1.0 / area;
    for (int i = 0; i < samples; i++) {
        const uint64_t sum = window_sum(prefix, i, span, k);
        gf_store(out, i, k.depth, quotient(k.wide ? (double)(int64_t)sum : (int)sum, inverse));
    }
}

GF_INLINE void write_weighted_means(uint8_t *restrict out, const void *prefix, int samples,
                                    int span, int area, kind k)
{
    const int channels = k.weighted_channels;
    const double inverse_area = 1.0 / area;
    for (int x = 0; x < samples / channels; x++) {
        const int last = x * channels + channels - 1;
        const uint64_t alpha_sum = window_sum(prefix, last, span, k);
        const double weight = k.wide ? (double)(int64_t)alpha_sum : (int)alpha_sum;
        const uint32_t alpha = quotient(weight, inverse_area);
        const double inverse = alpha ? 1.0 / weight : 0.0;
        for (int c = 0; c < channels - 1; c++) {
            const uint64_t sum = window_sum(prefix, x * channels + c, span, k);
            gf_store(out, x * channels + c, k.depth,
                     k.wide ? gf_box_weighted_mean(sum, alpha_sum, area)
                            : quotient((uint32_t)sum, inverse));
        }
        gf_store(out, last, k.depth, alpha);
    }
}

GF_INLINE void running_box(const gf_call *call, kind k)
{
    const gf_box_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    const int radius = args->radius, channels = gf_channels(shape.layout);
    const int samples = gf_row_samples(shape), span = (2 * radius + 1) * channels;
    const size_t sum_bytes = k.wide ? sizeof(uint64_t) : sizeof(uint32_t);
    const workspace w = lay_out(call, sum_bytes);
    uint8_t *padded = (uint8_t *)w.columns - (radius + 1) * channels * sum_bytes;

    memset(padded, 0, (samples + span) * sum_bytes);
    memset(w.zeros, 0, gf_row_bytes(shape));
    for (int y = call->out.top - 2 * radius; y < call->out.bottom; y++) {
        const uint8_t *gained = gf_row_or_zeros(call, y + radius, w.zeros);
        const uint8_t *lost =
            y > call->out.top ? gf_row_or_zeros(call, y - radius - 1, w.zeros) : w.zeros;
        slide_down(w.columns, gained, lost, samples, k);
        if (y < call->out.top)
            continue;

        gf_pad_row(w.columns, shape.width, radius, channels * sum_bytes, call->step->border);
        if (k.wide)
            GF_WITH_CHANNELS(channels, gf_prefix_sums_64, w.spare, (void *)padded, samples + span);
        else
            GF_WITH_CHANNELS(channels, gf_prefix_sums_32, w.spare, (void *)padded, samples + span);
        if (k.weighted_channels)
            write_weighted_means(gf_row(&call->out, y), w.spare, samples, span, args->area, k);
        else
            write_means(gf_row(&call->out, y), w.spare, samples, span, args->area, k);
    }
}

GF_INLINE void integer_box(const gf_call *call, gf_depth depth, bool wide)
{
    const gf_layout layout = call->in.shape.layout;
    if (!gf_has_alpha(layout))
        running_box(call, (kind){depth, 0, wide});
    else if (layout == GF_GRAYA)
        running_box(call, (kind){depth, 2, wide});
    else
        running_box(call, (kind){depth, 4, wide});
}

GF_INLINE void add_float_row(float *restrict sums, const float *row, int width, int channels)
{
    for (int x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            sums[x * channels + c] +=
                gf_box_float_term(row + x * channels, c, gf_box_weight_index(c, channels));
}

GF_INLINE void write_float_means(float *restrict out, const float *sums, int width, float area,
                                 int channels)
{
    for (int x = 0; x < width; x++) {
        const float *sum = sums + x * channels;
        for (int c = 0; c < channels; c++)
            gf_store(out, x * channels + c, GF_F32,
                     gf_box_weight_index(c, channels) < 0
                         ? gf_canonical_bits(sum[c] / area)
                         : gf_box_float_weighted_mean(sum[c], sum[channels - 1], area));
    }
}

static void float_box(const gf_call *call)
{
    const gf_box_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    const int channels = gf_channels(shape.layout), samples = gf_row_samples(shape);
    const workspace w = lay_out(call, sizeof(float));
    float *columns = w.columns, *sums = w.spare;

    for (int y = call->out.top; y < call->out.bottom; y++) {
        memset(columns, 0, samples * sizeof *columns);
        for (int dy = -args->radius; dy <= args->radius; dy++) {
            const float *row = (const float *)gf_row_or_zeros(call, y + dy, w.zeros);
            GF_WITH_CHANNELS(channels, add_float_row, columns, row, shape.width);
        }
        gf_pad_row(columns, shape.width, args->radius, channels * sizeof *columns,
                   call->step->border);
        memset(sums, 0, samples * sizeof *sums);
        for (int dx = -args->radius; dx <= args->radius; dx++)
            add_float_row(sums, columns + dx * channels, samples, 1);
        GF_WITH_CHANNELS(channels, write_float_means, (float *)gf_row(&call->out, y), sums,
                         shape.width, (float)args->area);
    }
}

void GF_ISA_NAME(gf_box_cpu)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    const int radius = call->step->halo;
    const bool alpha = gf_has_alpha(shape.layout);
    if (shape.depth == GF_F32)
        float_box(call);
    else if (shape.depth == GF_U16)
        integer_box(call, GF_U16, true);
    else if (alpha && radius > GF_BOX_NARROW_RADIUS)
        integer_box(call, GF_U8, true);
    else if (!alpha && radius == 1)
        small_box(call, 1);
    else if (!alpha && radius == 2)
        small_box(call, 2);
    else
        integer_box(call, GF_U8, false);
}
