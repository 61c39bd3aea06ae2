#ifndef GF_FILTERS_TRIM_CONTENT_H
#define GF_FILTERS_TRIM_CONTENT_H

#include "filters/plan.h"
#include "filters/tile.h"

/* Inspects the plan's image for what trim would keep. The ends are 0 if it is all blank. */
bool gf_find_content(gf_plan *plan, double tolerance, gf_patch *bounds, gf_error *err);

#endif
