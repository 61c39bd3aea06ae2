/* Puts what a step needs besides its input, a table and a second image, within a device's reach. */
#ifndef GF_ENGINE_EXEC_BIND_H
#define GF_ENGINE_EXEC_BIND_H

#include "engine/session/context.h"

GF_BEGIN_C

/* A whole, uninitialised image in the device's memory. */
bool gf_device_image_alloc(gf_device *device, gf_view *image, gf_shape shape, gf_error *err);
void gf_device_image_free(gf_device *device, gf_view *image);

/* Sets the call's step, table and second input. Unbind it even after an error. */
bool gf_bind(gf_context *context, gf_device *device, const gf_step *step, gf_call *call,
             gf_times *times, gf_error *err);
void gf_unbind(gf_device *device, gf_call *call);

GF_END_C

#endif
