/*
 * A device that stays open for many jobs. It reuses their blocks and streams, because pinning is
 * slow and freeing stalls a whole GPU, and it keeps their second inputs.
 */
#ifndef GF_ENGINE_RESIDENT_H
#define GF_ENGINE_RESIDENT_H

#include <pthread.h>

#include "core/device.h"

typedef struct gf_shelved {
    struct gf_shelved *next;
    const gf_view *original; /* which must outlive the device */
    gf_view copy;            /* on the device, in the layout and depth that a step asked for */
} gf_shelved;

typedef struct gf_shelf {
    pthread_mutex_t lock;
    gf_shelved *first;
} gf_shelf;

/* Takes over `device`, even after an error. Passes on a NULL, so that it can wrap an opening. */
gf_device *gf_resident_open(gf_device *device, gf_error *err);

/* Frees the blocks that it keeps for later jobs. */
void gf_resident_trim(gf_device *device);

/* Where a resident device keeps second inputs; NULL for any other device. */
gf_shelf *gf_shelf_of(gf_device *device);

#endif
