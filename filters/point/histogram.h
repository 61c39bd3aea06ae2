/* What histogram.c offers to threshold. */
#ifndef GF_FILTERS_HISTOGRAM_H
#define GF_FILTERS_HISTOGRAM_H

#include "filters/plan.h"

/* Adds a threshold at the level that Otsu's method finds. */
bool gf_plan_otsu(gf_plan *plan, gf_error *err);

#endif
