/* An operation describes itself once. Parsing, help and tests all read this description. */
#ifndef GF_FILTERS_OP_H
#define GF_FILTERS_OP_H

#include "core/param.h"
#include "filters/plan.h"

GF_BEGIN_C

typedef struct gf_op {
    const char *name;
    const char *summary; /* a line in the list of operations */
    const char *details; /* a paragraph: the definition, and how exact it is */
    const gf_param *params;

    /* It makes an image from nothing, and so starts a chain. Its first parameter is an argument. */
    bool generates;

    /* Its second input is numbers rather than colours, so it is never brought to the image's. */
    bool second_is_data;

    /*
     * Options as a user would type them, ended by NULL. Help shows the first. The tests hold every
     * device to the reference on all, so together they should reach every path in the kernels;
     * choices that an example leaves out are picked at random.
     */
    const char *const *examples;

    /* Checks the values against the plan's shape, and appends steps: none, one or several. */
    bool (*plan)(gf_plan *plan, const gf_value *values, gf_error *err);

    /*
     * If set, the operation is a Lanczos resize to the shape that this gives, and at the head of a
     * chain it lets the decoder do most of the shrinking.
     */
    bool (*shrinks_to)(gf_shape in, const gf_value *values, gf_shape *out, gf_error *err);

    /* If set, says whether these values may have it fill new area with the background. */
    bool (*adds_area)(const gf_value *values);
} gf_op;

/* Every operation, ended by NULL. */
extern const gf_op *const gf_ops[];

const gf_op *gf_find_op(const char *name);

bool gf_always_adds_area(const gf_value *values);

extern const char *const gf_border_names[];

/* The table entries that operations with a window share. */
#define GF_RADIUS_PARAM(largest)                                                                   \
    {                                                                                              \
        "radius", GF_PARAM_INTEGER, "R", "The window is 2R+1 pixels square.", "1",                 \
            .max = (largest)                                                                       \
    }

#define GF_BORDER_PARAM                                                                            \
    {                                                                                              \
        "border", GF_PARAM_CHOICE, .help = "What lies outside the image; constant is zero.",       \
                                   .fallback = "replicate", .choices = gf_border_names             \
    }

GF_END_C

#endif
