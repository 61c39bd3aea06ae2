/* What a formula is told about a sample, and what becomes of its answer. */
#ifndef GF_FILTERS_EXPR_INPUTS_H
#define GF_FILTERS_EXPR_INPUTS_H

#include "core/pixel.h"

typedef enum gf_formula_input {
    GF_NO_INPUT = -1,
    GF_IN_X,
    GF_IN_Y,
    GF_IN_SAMPLE,
    GF_IN_OTHER,   /* the second image's sample */
    GF_IN_CHANNEL, /* the pixel's samples in storage order start here */
    GF_INPUT_COUNT = GF_IN_CHANNEL + 4
} gf_formula_input;

/* Unless a formula reads one of these, it gives all of a pixel's colours the same value. */
enum { GF_PER_COLOR_INPUTS = 1 << GF_IN_SAMPLE | 1 << GF_IN_OTHER };

/* Pixel `middle` lies at `centre`. Measuring from there keeps a symmetric interval symmetric. */
typedef struct gf_plot_axis {
    double middle, centre, step;
} gf_plot_axis;

typedef struct gf_axes {
    gf_plot_axis x, y;
} gf_axes;

GF_INLINE float gf_coordinate(gf_plot_axis axis, int pixel)
{
    return (float)(axis.centre + (pixel - axis.middle) * axis.step);
}

/* Sample `i` on the 0 to 1 scale. For every level the sum equals the slower level / full. */
GF_INLINE float gf_load_unit(const void *row, ptrdiff_t i, gf_depth depth)
{
    const float value = gf_load_value(row, i, depth);
    if (depth == GF_U8)
        return value * (1.0f / 256) + value * (float)(1.0 / 255 - 1.0 / 256);
    if (depth == GF_U16)
        return value * (1.0f / 65536) + value * (float)(1.0 / 65535 - 1.0 / 65536);
    return value;
}

GF_INLINE uint32_t gf_sample_of_unit(float value, gf_depth depth)
{
    return gf_sample_of(value * gf_full_value(depth), depth);
}

/* What the images hold. A field has no input, and a second input may have alpha of its own. */
typedef struct gf_expr_kind {
    gf_depth depth;
    int colors, channels, in_channels, with_channels;
} gf_expr_kind;

typedef float gf_evaluator(const void *formula, float *registers);

/* Makes pixel `x` of a row. The caller has put its coordinates in the registers. */
GF_INLINE void gf_expr_pixel(void *out, const void *in, const void *with, int x, gf_expr_kind kind,
                             gf_evaluator *evaluate, const void *formula, float *registers)
{
    for (int c = 0; c < kind.in_channels; c++)
        registers[GF_IN_CHANNEL + c] = gf_load_unit(in, x * kind.in_channels + c, kind.depth);
    for (int c = 0; c < kind.channels; c++) {
        float value = registers[GF_IN_SAMPLE] = registers[GF_IN_CHANNEL + c];
        if (c < kind.colors) {
            if (kind.with_channels)
                registers[GF_IN_OTHER] = gf_load_unit(with, x * kind.with_channels + c, kind.depth);
            value = evaluate(formula, registers);
        }
        gf_store(out, x * kind.channels + c, kind.depth, gf_sample_of_unit(value, kind.depth));
    }
}

#endif
