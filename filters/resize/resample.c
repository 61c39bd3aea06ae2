/* The reference kernels. */
#include "filters/resize/resize.h"

/* What sample `i` of a row adds to a sum, before its weight. */
static float term(const void *row, int i, gf_shape shape)
{
    const float value = gf_load_value(row, i, shape.depth);
    if (!gf_has_alpha(shape.layout))
        return value;
    const int alpha = i | gf_colors(shape.layout);
    const float coverage = gf_coverage(gf_load_value(row, alpha, shape.depth), shape.depth);
    return i == alpha ? coverage : gf_covered(value, coverage, shape.depth);
}

static float sum_down(const gf_view *in, int i, const gf_taps *taps)
{
    const int end = taps->first + taps->count;
    float total = 0.0f;
    for (int y = taps->first; y < end;) {
        float run = 0.0f;
        for (const int stop = GF_MIN(gf_next_run(y), end); y < stop; y++)
            run += taps->weight[y - taps->first] * term(gf_row(in, y), i, in->shape);
        total += run;
    }
    return total;
}

static float sum_along(const float *columns, int channels, const gf_taps *taps)
{
    float total = 0.0f;
    for (int k = 0; k < taps->count;) {
        float run = 0.0f;
        for (const int stop = GF_MIN(k + GF_RESIZE_RUN, taps->count); k < stop; k++)
            run += taps->weight[k] * columns[(taps->first + k) * channels];
        total += run;
    }
    return total;
}

static void resize_pixel(void *pixel, gf_shape shape, const float *columns, const gf_taps *taps)
{
    const int channels = gf_channels(shape.layout), colors = gf_colors(shape.layout);
    const bool alpha = gf_has_alpha(shape.layout);
    const float coverage = alpha ? sum_along(columns + colors, channels, taps) : 1.0f;
    for (int c = 0; c < colors; c++)
        gf_store_value(pixel, c, shape.depth,
                       gf_uncovered(sum_along(columns + c, channels, taps), coverage, shape.depth));
    if (alpha)
        gf_store_value(pixel, colors, shape.depth, coverage * gf_full_value(shape.depth));
}

void gf_resize_ref(const gf_call *call)
{
    const gf_resize_args *args = call->step->args;
    const gf_shape shape = call->out.shape;
    float *columns = call->scratch;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int i = 0; i < gf_row_samples(call->in.shape); i++)
            columns[i] = sum_down(&call->in, i, gf_taps_at(call->table, args->y, y));
        for (int x = 0; x < shape.width; x++)
            resize_pixel(gf_row(&call->out, y) + x * gf_pixel_bytes(shape), shape, columns,
                         gf_taps_at(call->table, args->x, x));
    }
}

void gf_nearest_ref(const gf_call *call)
{
    const gf_resize_args *args = call->step->args;
    const gf_shape shape = call->out.shape;
    const int channels = gf_channels(shape.layout);
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *row = gf_row(&call->in, gf_taps_at(call->table, args->y, y)->first);
        for (int i = 0; i < gf_row_samples(shape); i++) {
            const int x = gf_taps_at(call->table, args->x, i / channels)->first;
            gf_store(gf_row(&call->out, y), i, shape.depth,
                     gf_nearest_sample(row + x * gf_pixel_bytes(shape), i % channels, channels,
                                       shape.depth));
        }
    }
}
