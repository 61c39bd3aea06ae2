/*
 * Runs a task on one device: makes its schedule, and goes through the stages. Which device, and
 * what happens if that fails, is for engine/session/session.h to say.
 */
#ifndef GF_ENGINE_EXEC_RENDER_H
#define GF_ENGINE_EXEC_RENDER_H

#include "engine/exec/context.h"
#include "engine/exec/task.h"

GF_BEGIN_C

/* The source has the shape that the plan starts from, and each sink that of its plan. */
bool gf_render_task(gf_context *context, gf_device *device, const gf_task *task, gf_usage *usage,
                    gf_error *err);

/* The same without taps. These all add to `times`. */
bool gf_render(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
               gf_sink sink, gf_times *times, gf_error *err);

/* Into a new host image, which the caller frees even after an error. */
bool gf_render_image(gf_context *context, gf_device *device, gf_plan *plan, gf_source source,
                     gf_view *image, gf_times *times, gf_error *err);

/* Likewise a file as it is stored, on the CPU. */
bool gf_decode_whole(gf_context *context, gf_reader *reader, gf_view *image, gf_times *times,
                     gf_error *err);

GF_END_C

#endif
