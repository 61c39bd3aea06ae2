/* The reference, for the including file's GF_REAL_BITS. */
#ifndef GF_FILTERS_LINEAR_REF_TMPL_H
#define GF_FILTERS_LINEAR_REF_TMPL_H

#include "filters/linear/formula.h"

static void read_terms(const gf_call *call, const uint8_t *row, int x, gf_real *terms)
{
    const gf_linear_args *args = call->step->args;
    const gf_depth depth = call->in.shape.depth;
    const int channels = gf_channels(call->in.shape.layout);
    for (int c = 0; c < channels; c++)
        terms[c] = row ? gf_load_value(row, x * channels + c, depth) : 0;
    gf_linear_terms(terms, channels, args->mode, depth);
}

static void sum_columns(const gf_call *call, int y, gf_real *columns)
{
    const gf_linear_args *args = call->step->args;
    const gf_real *weights = call->table;
    const int channels = gf_channels(call->in.shape.layout);

    memset(columns, 0, gf_row_samples(call->in.shape) * sizeof *columns);
    for (int k = 0; k < args->column_taps; k++) {
        const uint8_t *row =
            gf_border_row(&call->in, y + k - args->column_taps / 2, call->step->border);
        for (int x = 0; x < call->in.shape.width; x++) {
            gf_real terms[4] = {0}, *sums = columns + x * channels;
            read_terms(call, row, x, terms);
            for (int c = 0; c < channels; c++)
                sums[c] = gf_add_product(sums[c], weights[k], terms[c]);
        }
    }
}

static void add_grid_row(const gf_call *call, const gf_real *weights, const gf_real *columns,
                         gf_real *sums)
{
    const gf_linear_args *args = call->step->args;
    const int width = call->in.shape.width, channels = gf_channels(call->in.shape.layout);
    for (int x = 0; x < width; x++, sums += channels) {
        for (int k = 0; k < args->grid_width; k++) {
            const int from =
                gf_border_index(x + k - args->grid_width / 2, width, call->step->border);
            for (int c = 0; c < channels; c++)
                sums[c] = gf_add_product(sums[c], weights[k],
                                         from < 0 ? 0 : columns[from * channels + c]);
        }
    }
}

static void linear_ref(const gf_call *call)
{
    const gf_linear_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    const int channels = gf_channels(shape.layout), samples = gf_row_samples(shape);
    const gf_real *grid = (const gf_real *)call->table + args->column_taps;
    gf_real *columns = call->scratch, *sums = columns + samples;

    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int i = 0; i < samples; i++)
            sums[i] = (gf_real)args->offset;
        for (int k = 0; k < args->grid_height; k++) {
            sum_columns(call, y + k - args->grid_height / 2, columns);
            add_grid_row(call, grid + k * args->grid_width, columns, sums);
        }
        for (int x = 0; x < shape.width; x++) {
            gf_real center[4] = {0};
            read_terms(call, gf_row(&call->in, y), x, center);
            gf_linear_finish(sums + x * channels, center, channels, args->mode,
                             (gf_real)args->amount, shape.depth);
        }
        for (int i = 0; i < samples; i++)
            gf_store_value(gf_row(&call->out, y), i, shape.depth, (float)sums[i]);
    }
}

#endif
