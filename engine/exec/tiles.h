/* Runs one step on a GPU in tiles, when not even a band of whole rows fits its budget. */
#ifndef GF_ENGINE_EXEC_TILES_H
#define GF_ENGINE_EXEC_TILES_H

#include "engine/exec/bind.h"

/* Both images are whole, and on the host. The step must pass gf_can_tile(). */
bool gf_run_tiles(gf_binder *binder, gf_device *device, const gf_step *step, const gf_view *in,
                  const gf_view *out, gf_error *err);

#endif
