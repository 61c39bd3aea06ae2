/* Takes a GeoTIFF's position through a plan. */
#ifndef GF_ENGINE_GEOREFERENCE_H
#define GF_ENGINE_GEOREFERENCE_H

#include "core/memory.h"
#include "filters/plan.h"

/*
 * Fills the empty `out` from the input's gf_metadata.geotiff, for a plan that is not yet fused.
 * Crops, resizes and flips move the position. After other changes of geometry it is `dropped`.
 */
bool gf_carry_georeference(const gf_plan *plan, const gf_buffer *in, gf_buffer *out, bool *dropped,
                           gf_error *err);

#endif
