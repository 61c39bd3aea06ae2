/* Operations that move pixels and change none. Two kernels serve them all. */
#ifndef GF_FILTERS_GEOMETRY_H
#define GF_FILTERS_GEOMETRY_H

#include "filters/plan.h"

GF_BEGIN_C

/*
 * An output pixel (u, v) comes from (x + u * dx, y + v * dy) in a copy, and from
 * (x + v * dx, y + u * dy) in a transposition. The directions are 1 or -1.
 */
typedef struct gf_move_args {
    int x, y, dx, dy;
} gf_move_args;

GF_DECLARE_KERNELS(gf_copy);
GF_DECLARE_KERNELS(gf_transpose);

/* Turns upright an image stored with an EXIF orientation of 1 to 8. */
bool gf_plan_orient(gf_plan *plan, int orientation, gf_error *err);

/* The area must lie inside the image. */
bool gf_plan_crop(gf_plan *plan, int x, int y, int width, int height, gf_error *err);

GF_END_C

#endif
