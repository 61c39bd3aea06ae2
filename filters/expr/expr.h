/* The step that runs a formula for every colour sample. Its table is the gf_formula. */
#ifndef GF_FILTERS_EXPR_H
#define GF_FILTERS_EXPR_H

#include "filters/expr/formula.h"
#include "filters/plan.h"

GF_BEGIN_C

GF_DECLARE_KERNELS(gf_expr);

/* The GPU's hooks, which compile the formula where that pays. */
void *gf_expr_prepare(const gf_step *step);
void gf_expr_release(void *prepared);

/* Appends a step from the plan's image, which may have no rows, to `out`. */
gf_step *gf_plan_formula(gf_plan *plan, gf_shape out, const char *text,
                         const gf_variable *variables, gf_axes axes, gf_error *err);

static inline gf_expr_kind gf_expr_kind_of(const gf_step *step)
{
    const int channels = gf_channels(step->out.layout);
    const gf_expr_kind kind = {step->out.depth, gf_colors(step->out.layout), channels,
                               step->in.height ? channels : 0,
                               step->with ? gf_channels(step->with_shape.layout) : 0};
    return kind;
}

GF_END_C

#endif
