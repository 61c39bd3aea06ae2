/* sRGB's tone curve, which colours get when they leave a linear format and lose when they enter
 * one. */
#ifndef GF_FILTERS_LIGHT_H
#define GF_FILTERS_LIGHT_H

#include "filters/plan.h"

GF_BEGIN_C

gf_light gf_light_of(const gf_plan *plan);

/* Each does nothing unless the plan's light is of the other kind. The second needs floats. */
bool gf_plan_encode_light(gf_plan *plan, gf_error *err);
bool gf_plan_decode_light(gf_plan *plan, gf_error *err);

GF_END_C

#endif
