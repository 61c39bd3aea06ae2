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

/* Its colours: 64 shades from white down, alone and under two tints, and three solid ones. */
enum {
    GF_PICTURE_SHADES = 64,
    GF_PICTURE_IGNORED = GF_PICTURE_SHADES,
    GF_PICTURE_UNSHARED = 2 * GF_PICTURE_SHADES,
    GF_PICTURE_DIFFERS = 3 * GF_PICTURE_SHADES,
    GF_PICTURE_EXCUSED,
    GF_PICTURE_FRAME,
    GF_PICTURE_COLORS
};

void gf_picture_colors(uint8_t colors[GF_PICTURE_COLORS][3]);

GF_ISA_DECLARE(gf_kernel, gf_picture_cpu);

/* Starts a plan that has no input with a step that draws 8-bit RGB, or the colours' indices. */
bool gf_plan_picture(gf_plan *plan, const gf_picture_args *args, bool indexed, gf_error *err);

#endif
