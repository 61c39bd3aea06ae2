#include "core/unroll.h"
#include "filters/rows.h"
#include "filters/threshold/local.h"

static const uint8_t *row_at(const gf_call *call, int y)
{
    return gf_border_row(&call->in, y, GF_REPLICATE);
}

/* The second of the scratch's two rows. */
static void *spare_row(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    return (double *)call->scratch +
           (size_t)(shape.width + 2 * call->step->halo + 1) * gf_channels(shape.layout);
}

/* Sums of bytes wrap at 32 bits, which their differences survive. */
GF_INLINE uint64_t total_at(const void *totals, int i, gf_depth depth)
{
    return depth == GF_U8 ? ((const uint32_t *)totals)[i] : ((const uint64_t *)totals)[i];
}

GF_INLINE void set_total(void *totals, ptrdiff_t i, uint64_t total, gf_depth depth)
{
    if (depth == GF_U8)
        ((uint32_t *)totals)[i] = (uint32_t)total;
    else
        ((uint64_t *)totals)[i] = total;
}

/* Each total is of the columns before it in its channel. */
GF_INLINE void accumulate(void *restrict totals, const uint32_t *columns, int pixels,
                          gf_depth depth, int channels)
{
    uint64_t sum[4] = {0};
    GF_UNROLL(4)
    for (ptrdiff_t i = 0; i < (ptrdiff_t)pixels * channels; i += channels) {
        for (int c = 0; c < channels; c++) {
            set_total(totals, i + c, sum[c], depth);
            sum[c] += columns[i + c];
        }
    }
}

/* The window above the band's first row. Rows beyond an edge are counted rather than added. */
GF_INLINE void start_columns(uint32_t *restrict columns, const gf_call *call, gf_depth depth)
{
    const int samples = gf_row_samples(call->in.shape), last = call->in.shape.height - 1;
    const int top = call->out.top - call->step->halo, bottom = call->out.top + call->step->halo - 1;
    for (int y = GF_MAX(top, 0); y <= GF_MIN(bottom, last); y++) {
        const uint8_t *row = gf_row(&call->in, y);
        const uint32_t times = (y == last ? bottom : y) - (y == 0 ? top : y) + 1;
        for (int i = 0; i < samples; i++)
            columns[i] += times * gf_load(row, i, depth);
    }
}

GF_INLINE void threshold_levels(const gf_call *call, gf_depth depth)
{
    const gf_local_args args = *(const gf_local_args *)call->step->args;
    const gf_shape shape = call->in.shape;
    const int channels = gf_channels(shape.layout), samples = gf_row_samples(shape);
    const int margin = GF_MIN(args.radius, shape.width), pixels = shape.width + 2 * margin + 1;
    const int span = (2 * margin + 1) * channels;
    uint32_t *padded = memset(call->scratch, 0, (size_t)pixels * channels * sizeof *padded);
    uint32_t *columns = padded + margin * channels;
    void *totals = spare_row(call);

    start_columns(columns, call, depth);
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *gained = row_at(call, y + args.radius);
        const uint8_t *lost = y > call->out.top ? row_at(call, y - args.radius - 1) : NULL;
        GF_INDEPENDENT
        for (int i = 0; i < samples; i++)
            columns[i] += gf_load(gained, i, depth) - (lost ? gf_load(lost, i, depth) : 0);
        gf_pad_row(columns, shape.width, margin, channels * sizeof *columns, GF_REPLICATE);
        GF_WITH_CHANNELS(channels, accumulate, totals, padded, pixels, depth);

        /* Past a margin as wide as the image, every window has the same columns. */
        for (int i = 0; margin < args.radius && i < samples; i++) {
            const uint64_t edges =
                columns[i % channels] + columns[samples - channels + i % channels];
            set_total(totals, i, total_at(totals, i, depth) - edges * (args.radius - margin),
                      depth);
        }

        const uint8_t *in = gf_row(&call->in, y);
        uint8_t *out = gf_row(&call->out, y);
        GF_INDEPENDENT
        for (int i = 0; i < samples; i++) {
            const uint64_t sum = total_at(totals, i + span, depth) - total_at(totals, i, depth);
            gf_store(out, i, depth, gf_local_level(gf_load(in, i, depth), sum, args, depth));
        }
        gf_copy_alpha(out, in, shape);
    }
}

static void threshold_floats(const gf_call *call, int y)
{
    const gf_local_args args = *(const gf_local_args *)call->step->args;
    const gf_shape shape = call->in.shape;
    const int channels = gf_channels(shape.layout), samples = gf_row_samples(shape);
    double *restrict columns = (double *)call->scratch + args.radius * channels;
    double *restrict sums = spare_row(call);

    memset(columns, 0, samples * sizeof *columns);
    for (int dy = -args.radius; dy <= args.radius; dy++) {
        const float *row = (const float *)row_at(call, y + dy);
        for (int i = 0; i < samples; i++)
            columns[i] += row[i];
    }
    gf_pad_row(columns, shape.width, args.radius, channels * sizeof *columns, GF_REPLICATE);
    memset(sums, 0, samples * sizeof *sums);
    for (int dx = -args.radius; dx <= args.radius; dx++)
        for (int i = 0; i < samples; i++)
            sums[i] += columns[i + dx * channels];

    const float *in = (const float *)gf_row(&call->in, y);
    float *out = (float *)gf_row(&call->out, y);
    for (int i = 0; i < samples; i++)
        out[i] = gf_local_float(in[i], sums[i], args);
    gf_copy_alpha(out, in, shape);
}

void GF_ISA_NAME(gf_local_threshold_cpu)(const gf_call *call)
{
    if (call->in.shape.depth == GF_U8)
        threshold_levels(call, GF_U8);
    else if (call->in.shape.depth == GF_U16)
        threshold_levels(call, GF_U16);
    else
        for (int y = call->out.top; y < call->out.bottom; y++)
            threshold_floats(call, y);
}
