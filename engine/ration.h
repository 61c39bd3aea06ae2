/* A device that refuses to hold more than so many bytes of its memory at once. */
#ifndef GF_ENGINE_RATION_H
#define GF_ENGINE_RATION_H

#include "core/device.h"

/* Takes over `device`, even after an error. Passes on a NULL, so that it can wrap an opening. */
gf_device *gf_ration_open(gf_device *device, size_t allowance, gf_error *err);

/* Changes what is refused, but not the `allowance` that plans are made for. */
void gf_ration_limit(gf_device *rationed, size_t limit);

/* What a block of this size counts for. */
size_t gf_footprint(size_t size);

#endif
