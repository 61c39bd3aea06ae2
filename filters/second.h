/* Planning for operations with a second input. Both are promoted to the richer depth and colour. */
#ifndef GF_FILTERS_SECOND_H
#define GF_FILTERS_SECOND_H

#include "core/param.h"
#include "filters/plan.h"

/* Promotes the plan's image, leaving its alpha as it is. */
bool gf_plan_promote(gf_plan *plan, const gf_value *second, gf_error *err);

bool gf_check_same_size(const gf_plan *plan, const gf_value *second, gf_error *err);

/* For pixels that pair up: requires equal sizes, and promotes alpha too. */
bool gf_plan_match(gf_plan *plan, const gf_value *second, gf_error *err);

/* Has the step receive the second input with its own depth and colours, and `alpha` or none. */
void gf_step_attach(gf_step *step, const gf_value *second, bool alpha);

#endif
