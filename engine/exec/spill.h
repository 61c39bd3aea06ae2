/*
 * Runs a plan that is too large for a GPU's budget. It goes in the longest parts that fit, and
 * between them the image waits in the host's memory. A step that does not fit alone goes in tiles.
 */
#ifndef GF_ENGINE_EXEC_SPILL_H
#define GF_ENGINE_EXEC_SPILL_H

#include "engine/exec/render.h"

/* As gf_render_part(). */
bool gf_spill(gf_context *context, gf_device *device, const gf_plan *plan, gf_source source,
              gf_sink sink, gf_times *times, gf_error *err);

#endif
