/*
 * Linear filters: gaussian, sharpen and convolve.
 *
 * Each is a column of weights followed by a grid of them. A separable filter's grid is one row; any
 * other's column is the single weight 1. Sums are floats, or doubles where floats could stray by
 * half a level; formula.h has the arithmetic.
 */
#ifndef GF_FILTERS_LINEAR_H
#define GF_FILTERS_LINEAR_H

#include "filters/plan.h"

GF_BEGIN_C

typedef enum gf_linear_mode {
    GF_CORRELATE, /* alpha is copied */
    GF_BLUR,      /* alpha weights colour */
    GF_SHARPEN,   /* likewise, then moves away from the blur */
} gf_linear_mode;

/* The step's table holds the column's weights, then the grid's by rows. Every count is odd. */
typedef struct gf_linear_args {
    gf_linear_mode mode;
    int column_taps, grid_width, grid_height;
    double offset; /* as a value of the image's depth */
    double amount; /* of sharpening */
    bool precise;  /* weights and sums are doubles */
} gf_linear_args;

GF_DECLARE_KERNELS(gf_linear_float);
GF_DECLARE_KERNELS(gf_linear_double);

/* Whether floats keep within half a level when the magnitudes of the weights add up to `gain`. */
bool gf_linear_float_suffices(const gf_linear_args *args, double gain, gf_depth depth);

/* Appends the step. `column` and `grid` are copied. */
bool gf_plan_linear(gf_plan *plan, gf_linear_args args, const double *column, const double *grid,
                    gf_border border, gf_error *err);

/* Whether alpha weights colour. */
GF_INLINE bool gf_linear_weighted(gf_linear_mode mode, int channels)
{
    return mode != GF_CORRELATE && channels % 2 == 0;
}

/* The CPU sums this many rows' columns together, and keeps them until the grid has passed. */
enum { GF_LINEAR_CPU_ROWS = 4 };

/* Pixels in a row of column sums: the image's, the grid's reach, and room for whole vectors. */
GF_INLINE int gf_linear_pitch(const gf_step *step)
{
    const gf_linear_args *args = (const gf_linear_args *)step->args;
    return GF_ROUND_UP(step->in.width + args->grid_width + 16, 16);
}

/* The output rows that a GPU makes at a time, which bounds the memory for column sums. */
int gf_linear_strip_rows(const gf_step *step);

GF_END_C

#endif
