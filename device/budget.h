/* A device that refuses to hold more than so many bytes of its memory at once. */
#ifndef GF_DEVICE_BUDGET_H
#define GF_DEVICE_BUDGET_H

#include "device/device.h"

/* Takes over `device`, even after an error. Passes on a NULL, so that it can wrap an opening. */
gf_device *gf_budget_open(gf_device *device, size_t bytes, gf_error *err);

/* Changes what is refused, but not the `budget` that plans are made for. */
void gf_budget_set_limit(gf_device *budgeted, size_t limit);

/* What a block of this size counts for. */
size_t gf_footprint(size_t size);

#endif
