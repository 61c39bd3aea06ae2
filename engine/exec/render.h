/*
 * Runs a plan on a device. Steps share a pass until one needs all of its input; the image then
 * waits whole in the device's memory, so a chain crosses the bus only once each way. What is too
 * large for that goes to spill.h.
 */
#ifndef GF_ENGINE_EXEC_RENDER_H
#define GF_ENGINE_EXEC_RENDER_H

#include "engine/exec/pass.h"
#include "filters/plan.h"

GF_BEGIN_C

/* The source has the shape that the plan started from, and the sink the plan's. Adds to `times`. */
bool gf_render(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
               gf_sink sink, gf_times *times, gf_error *err);

/* The same into a new host image, which the caller frees even after an error. */
bool gf_render_image(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
                     gf_view *image, gf_times *times, gf_error *err);

/* Runs some of the steps of a plan that gf_render() has begun, and leaves the checks to that. */
bool gf_render_part(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
                    gf_sink sink, gf_times *times, gf_error *err);

/* Whether a plan can run within the device's budget without the host holding an image. */
bool gf_render_fits(gf_context *context, gf_device *device, const gf_plan *plan,
                    const gf_source *source);

GF_END_C

#endif
