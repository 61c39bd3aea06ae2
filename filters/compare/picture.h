/*
 * The picture of a difference: B in pale grey, with the marks in colour and a frame around each
 * region. It goes straight to an encoder, so only the CPU draws it.
 */
#ifndef GF_FILTERS_COMPARE_PICTURE_H
#define GF_FILTERS_COMPARE_PICTURE_H

#include "filters/compare/area.h"
#include "filters/plan.h"

/* All of it is borrowed. The images have one layout and depth, and the marks cover both. */
typedef struct gf_picture_args {
    gf_view a, b, marks;
    const gf_area *regions;
    int region_count;
} gf_picture_args;

GF_ISA_DECLARE(gf_kernel, gf_picture_cpu);

/* Starts a plan that has no input with a step that draws 8-bit RGB. */
bool gf_plan_picture(gf_plan *plan, const gf_picture_args *args, gf_error *err);

#endif
