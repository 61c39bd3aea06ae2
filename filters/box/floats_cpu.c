/* The box on floats. Within a block, each head or tail is its neighbour's plus one term. */
#include "filters/box/running.h"

enum { GRAY_LANES = 4 }; /* rows that are summed across together, as the channels of one */

/* Rows in the call's scratch. */
typedef struct float_rows {
    float *columns;       /* with a border on the left, and room for a whole block on the right */
    float *heads, *tails; /* across; these too end with a whole block */
    float *down;          /* the running sum down each column */
} float_rows;

GF_INLINE float_rows lay_out(const gf_call *call, int channels)
{
    const size_t width = call->in.shape.width, radius = call->step->halo;
    float *next = call->scratch;
    float_rows rows;
    rows.down = next;
    rows.heads = next += GF_ROUND_UP(width, 16) * channels;
    rows.tails = next += GF_ROUND_UP(width + 2 * radius, 16) * channels;
    rows.columns = next += (width + 3 * radius) * channels;
    memset(next + width * channels, 0, (3 * radius + 2) * channels * sizeof *next);
    return rows;
}

/* No sum is ever -0, so a row of zeros would change nothing. */
GF_INLINE void add_row(float *restrict sums, const gf_call *call, int y, int channels)
{
    const float *row = (const float *)gf_border_row(&call->in, y, call->step->border);
    for (int x = 0, width = row ? call->in.shape.width : 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            sums[x * channels + c] +=
                gf_box_float_term(row + x * channels, c, gf_box_weight_index(c, channels));
}

GF_INLINE void add(float *restrict sums, const float *a, const float *b, int count)
{
    for (int i = 0; i < count; i++)
        sums[i] = a[i] + b[i];
}

GF_INLINE void accumulate(float *restrict sums, const float *terms, int count)
{
    for (int i = 0; i < count; i++)
        sums[i] += terms[i];
}

GF_INLINE void sum_across_directly(float_rows rows, int samples, int radius, int channels)
{
    memset(rows.heads, 0, samples * sizeof(float));
    for (int dx = -radius; dx <= radius; dx++)
        accumulate(rows.heads, rows.columns + dx * channels, samples);
}

/* Lanes beyond the channels hold other pixels' sums, which are never stored. */
typedef float pixel __attribute__((vector_size(16), may_alias, aligned(4)));

GF_INLINE void store_pixel(float *to, pixel sums, int channels)
{
    if (channels == 4)
        *(pixel *)to = sums;
    for (int c = 0; channels < 4 && c < channels; c++)
        to[c] = sums[c];
}

/* Head and tail go in one loop, so that each hides the other's latency. */
GF_INLINE void sum_across_blocks(float_rows rows, int samples, int radius, int channels)
{
    const ptrdiff_t block = (2 * radius + 1) * channels;
    for (ptrdiff_t start = 0; start < samples; start += block) {
        const float *split = rows.columns + start + radius * channels;
        pixel head = {0}, tail = {0};
        for (ptrdiff_t k = 0; k < block; k += channels) {
            head += *(const pixel *)(split - k);
            store_pixel(rows.heads + start + block - channels - k, head, channels);
            store_pixel(rows.tails + start + k, tail, channels);
            tail += *(const pixel *)(split + k + channels);
        }
    }
    accumulate(rows.heads, rows.tails, samples);
}

/* From the column sums to output row `y`. */
GF_INLINE void finish_row(const gf_call *call, float_rows rows, int y, int channels)
{
    const gf_box_args args = *(const gf_box_args *)call->step->args;
    const int width = call->in.shape.width;
    gf_pad_row(rows.columns, width, args.radius, channels * sizeof(float), call->step->border);
    if (args.radius <= GF_BOX_DIRECT_RADIUS)
        sum_across_directly(rows, width * channels, args.radius, channels);
    else
        sum_across_blocks(rows, width * channels, args.radius, channels);

    float *restrict out = (float *)gf_row(&call->out, y);
    const float area = (float)args.area;
    for (int x = 0; x < width; x++) {
        const float *sum = rows.heads + x * channels;
        for (int c = 0; c < channels; c++)
            gf_store(out, x * channels + c, GF_F32,
                     gf_box_weight_index(c, channels) < 0
                         ? gf_canonical_bits(sum[c] / area)
                         : gf_box_float_weighted_mean(sum[c], sum[channels - 1], area));
    }
}

/* The same for grey rows that hold their column sums. Alone, a row would wait for each addition. */
static void finish_grays(const gf_call *call, float_rows rows, gf_rows out)
{
    const gf_box_args args = *(const gf_box_args *)call->step->args;
    const ptrdiff_t width = call->in.shape.width;
    float *lanes[GRAY_LANES];
    for (int i = 0; i < GRAY_LANES; i++)
        lanes[i] = (float *)gf_row(&call->out, GF_MIN(out.top + i, out.bottom - 1));
    GF_INDEPENDENT
    for (ptrdiff_t x = 0; x < width; x++)
        for (int i = 0; i < GRAY_LANES; i++)
            rows.columns[x * GRAY_LANES + i] = lanes[i][x];
    gf_pad_row(rows.columns, (int)width, args.radius, GRAY_LANES * sizeof(float),
               call->step->border);
    sum_across_blocks(rows, (int)width * GRAY_LANES, args.radius, GRAY_LANES);
    const float area = (float)args.area;
    GF_INDEPENDENT
    for (ptrdiff_t x = 0; x < width; x++)
        for (int i = 0; i < GRAY_LANES; i++)
            gf_store_value(lanes[i], (int)x, GF_F32, rows.heads[x * GRAY_LANES + i] / area);
}

/* Adds the tails down the columns to the heads in output row `y`, and goes on across. */
GF_INLINE void join_down(const gf_call *call, float_rows rows, int y, int channels)
{
    float *heads = (float *)gf_row(&call->out, y);
    const int samples = gf_row_samples(call->in.shape), lane = (y - call->out.top) % GRAY_LANES;
    if (channels > 1) {
        add(rows.columns, heads, rows.down, samples);
        finish_row(call, rows, y, channels);
        return;
    }
    accumulate(heads, rows.down, samples);
    if (lane == GRAY_LANES - 1 || y == call->out.bottom - 1)
        finish_grays(call, rows, (gf_rows){y - lane, y + 1});
}

/* Output rows that lie in one block. Their heads wait in the output. */
GF_INLINE void filter_block(const gf_call *call, float_rows rows, gf_rows out, int channels)
{
    const int radius = call->step->halo, split = gf_box_split(out.top, radius);
    const size_t bytes = gf_row_bytes(call->in.shape);
    memset(rows.down, 0, bytes);
    for (int y = split + radius; y >= out.top; y--) {
        add_row(rows.down, call, y - radius, channels);
        if (y < out.bottom)
            memcpy(gf_row(&call->out, y), rows.down, bytes);
    }
    memset(rows.down, 0, bytes);
    for (int y = out.top, next = split + 1; y < out.bottom; y++) {
        while (next <= y + radius)
            add_row(rows.down, call, next++, channels);
        join_down(call, rows, y, channels);
    }
}

GF_INLINE void filter_row(const gf_call *call, float_rows rows, int y, int channels)
{
    memset(rows.columns, 0, gf_row_bytes(call->in.shape));
    for (int dy = -call->step->halo; dy <= call->step->halo; dy++)
        add_row(rows.columns, call, y + dy, channels);
    finish_row(call, rows, y, channels);
}

GF_INLINE void filter_band(const gf_call *call, int channels)
{
    const int radius = call->step->halo, bottom = call->out.bottom;
    const float_rows rows =
        lay_out(call, channels == 1 && radius > GF_BOX_DIRECT_RADIUS ? GRAY_LANES : channels);
    for (int y = call->out.top; radius <= GF_BOX_DIRECT_RADIUS && y < bottom; y++)
        filter_row(call, rows, y, channels);
    for (int y = call->out.top, end; radius > GF_BOX_DIRECT_RADIUS && y < bottom; y = end) {
        end = GF_MIN(gf_box_split(y, radius) + radius + 1, bottom);
        filter_block(call, rows, (gf_rows){y, end}, channels);
    }
}

void GF_ISA_NAME(gf_box_floats)(const gf_call *call)
{
    GF_WITH_CHANNELS(gf_channels(call->in.shape.layout), filter_band, call);
}
