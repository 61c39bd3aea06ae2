/* Where a plan's output lies in its input. */
#ifndef GF_ENGINE_CHAIN_MAPPING_H
#define GF_ENGINE_CHAIN_MAPPING_H

#include "filters/plan.h"
#include "io/tiff/geotiff.h"

typedef struct gf_mapping {
    gf_axis_map x, y; /* for the input's axes; with `transposed`, `x` is of the output's rows */
    bool transposed;
    bool cropped; /* part of the input is left out, or area is added */
    bool unknown; /* a step changes the geometry in a way that the maps do not describe */
    bool exact;   /* all steps are crops, flips and right angles */
} gf_mapping;

/* For a plan that is not yet fused. */
gf_mapping gf_plan_mapping(const gf_plan *plan);

/* Whether each of the output's pixels is one of the input's, or the plan's added colour. */
bool gf_plan_only_moves(const gf_plan *plan);

#endif
