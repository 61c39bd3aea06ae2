/*
 * A device that stays open for many jobs. It reuses their blocks and streams, because pinning is
 * slow and freeing stalls a whole GPU, and it keeps their second inputs.
 */
#ifndef GF_DEVICE_BUFFER_CACHE_H
#define GF_DEVICE_BUFFER_CACHE_H

#include <pthread.h>

#include "device/device.h"

typedef struct gf_cached_operand {
    struct gf_cached_operand *next;
    const gf_view *original; /* which must outlive the device */
    gf_view copy;            /* on the device, in the layout and depth that a step asked for */
} gf_cached_operand;

typedef struct gf_operand_cache {
    pthread_mutex_t lock;
    gf_cached_operand *first;
} gf_operand_cache;

/* Takes over `device`, even after an error. Passes on a NULL, so that it can wrap an opening. */
gf_device *gf_buffer_cache_open(gf_device *device, gf_error *err);

/* Frees the blocks that it keeps for later jobs. */
void gf_buffer_cache_trim(gf_device *device);

/* Where a buffer cache keeps second inputs; NULL for any other device. */
gf_operand_cache *gf_operand_cache_of(gf_device *device);

#endif
