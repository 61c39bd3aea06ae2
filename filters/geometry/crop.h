#ifndef GF_FILTERS_CROP_H
#define GF_FILTERS_CROP_H

#include "filters/geometry/geometry.h"

/* Cuts out an area no larger than the image, against the corner or side that a gravity names. */
bool gf_plan_crop_to(gf_plan *plan, int width, int height, int64_t gravity, gf_error *err);

#endif
