/* Runs a step that takes the whole image and a workspace: its run_whole(). */
#ifndef GF_ENGINE_EXEC_WHOLE_H
#define GF_ENGINE_EXEC_WHOLE_H

#include "engine/exec/context.h"

/* The call is bound, and has both images in the device's memory. Adds to `times`. */
bool gf_run_whole(gf_context *context, gf_device *device, gf_call call, gf_times *times,
                  gf_error *err);

#endif
