/* The steps that take an image of one known shape through a chain of operations. */
#ifndef GF_FILTERS_PLAN_H
#define GF_FILTERS_PLAN_H

#include "core/step.h"

GF_BEGIN_C

typedef struct gf_plan {
    gf_shape shape;       /* after the steps so far */
    double background[3]; /* what alpha is flattened onto */
    int64_t max_pixels;   /* of any image on the way */
    bool float_file;      /* the result goes to a format made for floats: PFM, NumPy or EXR */
    gf_step *steps;
    int count;
} gf_plan;

/* No steps yet, a white background and no limit but GF_MAX_SIDE. */
gf_plan gf_plan_start(gf_shape input);
void gf_plan_free(gf_plan *plan);

/*
 * Appends a step from the plan's shape to `out`, with a copy of `args`, which may be NULL. The
 * caller fills in the rest; the pointer holds until the next step is added.
 */
gf_step *gf_plan_add(gf_plan *plan, const gf_kernels *kernels, gf_shape out, const void *args,
                     size_t args_size, gf_error *err);

void gf_plan_remove(gf_plan *plan, int index);

/* Gives the step a zeroed table, for the caller to fill. */
void *gf_step_add_table(gf_step *step, size_t size, gf_error *err);

/* Declares that the step reads `halo` rows above and below, through `border`. */
void gf_step_set_window(gf_step *step, int halo, gf_border border);

GF_END_C

#endif
