/*
 * A device that stays open for many jobs. It reuses their blocks and streams, because pinning is
 * slow and freeing stalls a whole GPU, and it keeps their second inputs and compiled kernels.
 */
#ifndef GF_DEVICE_BUFFER_CACHE_H
#define GF_DEVICE_BUFFER_CACHE_H

#include "core/lru.h"
#include "device/device.h"

GF_BEGIN_C

/* What engine/exec/bind.c has made for steps. */
typedef struct gf_step_caches {
    gf_lru operands, kernels;
} gf_step_caches;

/* Takes over `device`, even after an error. Passes on a NULL, so that it can wrap an opening. */
gf_device *gf_buffer_cache_open(gf_device *device, gf_error *err);

/* The largest size up to that which it would not round up. */
size_t gf_buffer_cache_round_down(size_t size);

/* Frees the memory that it keeps for later jobs. */
void gf_buffer_cache_trim(gf_device *device);

/* NULL for a device that is no buffer cache. */
gf_step_caches *gf_step_caches_of(gf_device *device);

GF_END_C

#endif
