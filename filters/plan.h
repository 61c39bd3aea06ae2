/* The steps that take an image of one known shape through a chain of operations. */
#ifndef GF_FILTERS_PLAN_H
#define GF_FILTERS_PLAN_H

#include "core/step.h"

GF_BEGIN_C

/* What planning knows of the range of a float image's values. */
typedef enum gf_scale {
    GF_INPUT_SCALE, /* they come from the plan's input */
    GF_UNIT_SCALE,  /* from samples within 0 to 1, so if they leave that, it is on purpose */
    GF_OTHER_SCALE, /* a second input or an offset is far outside 0 to 1 */
} gf_scale;

/* What planning knows of how a float image's values relate to light. Integers are encoded. */
typedef enum gf_light {
    GF_LIGHT_UNSTATED,
    GF_LIGHT_LINEAR,  /* they come from a linear format */
    GF_LIGHT_ENCODED, /* from integers, so they have a tone curve */
} gf_light;

/* What alpha is flattened onto, and new area filled with. filters/background.h has the defaults. */
typedef struct gf_background {
    bool given;
    double rgba[4];
} gf_background;

/* The one colour that steps which only move pixels have added, so that a palette can follow. */
typedef struct gf_added_color {
    bool present;
    bool indexed; /* the samples are a palette's indices, and the colour is at `index` */
    uint8_t index;
    uint16_t rgba[4];
} gf_added_color;

typedef struct gf_plan {
    gf_shape shape; /* after the steps so far */
    gf_background background;
    gf_added_color added;
    int64_t max_pixels; /* of any image on the way */
    bool float_file;    /* the result goes to a format made for floats: PFM, NumPy or EXR */
    gf_scale scale;
    bool rescaled;  /* a formula or the like has chosen a new range, and may mean to saturate */
    bool fractions; /* an operation has mapped the values to 0 to 1, whatever they were */
    const gf_kernels *numbering; /* of a step whose samples are small numbers, and no levels */
    gf_light light;
    bool chose_layout, chose_depth; /* an operation was asked for the one that the image has now */
    gf_step *steps;
    int count;
    int sealed;              /* so many are final, since what they make is used as it is */
    gf_inspector *inspector; /* of the image after the steps so far; NULL if there is none yet */
    char finding[48];        /* what an operation found in the pixels, for a verbose report */
} gf_plan;

/* An image that can be read any number of times, for a step whose size or table depends on it. */
struct gf_inspector {
    /* Runs a plan that starts from the image, into a new host image. Free that even after an error.
     */
    bool (*run)(gf_inspector *inspector, gf_plan *analysis, gf_view *result, gf_error *err);
    gf_shape shape;
    gf_stats stats; /* the latest of gf_inspect_stats(); the inspector's maker frees them */
};

/* No steps yet, the default background and no limit but GF_MAX_SIDE. */
gf_plan gf_plan_start(gf_shape input);
void gf_plan_free(gf_plan *plan);

/*
 * Appends a step from the plan's shape to `out`, with a copy of `args`, which may be NULL. The
 * caller fills in the rest; the pointer holds until the next step is added.
 */
gf_step *gf_plan_add(gf_plan *plan, const gf_kernels *kernels, gf_shape out, const void *args,
                     size_t args_size, gf_error *err);

/*
 * For an operation that must see its input before it can add steps. The steps so far then run, and
 * planning goes on from their result. A step that knows its size needs only `adapt`.
 */
gf_inspector *gf_plan_inspect(gf_plan *plan, gf_error *err);

void gf_plan_remove(gf_plan *plan, int index);

/* Gives the step a zeroed table, for the caller to fill. */
void *gf_step_add_table(gf_step *step, size_t size, gf_error *err);

/* Declares that the step reads `halo` rows above and below, through `border`. */
void gf_step_set_window(gf_step *step, int halo, gf_border border);

GF_END_C

#endif
