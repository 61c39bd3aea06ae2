/* The least and greatest colour samples of a float image, at a fraction of a histogram's cost. */
#ifndef GF_FILTERS_EXTREMES_H
#define GF_FILTERS_EXTREMES_H

#include "filters/plan.h"

/* Levels from the least finite sample to the greatest; both are 0 if there is none. */
bool gf_inspect_extremes(gf_inspector *image, gf_binning *extremes, gf_error *err);

/* The levels that span any image: its extremes, if they differ and leave 0 to 1, or else 0 to 1. */
bool gf_inspect_span(gf_inspector *image, gf_binning *span, gf_error *err);

#endif
