/*
 * How a task divides a GPU's memory budget: each of these may take that part of it. The codecs'
 * images and scratch share the quarter that the first two leave.
 */
#ifndef GF_DEVICE_SHARES_H
#define GF_DEVICE_SHARES_H

#include "device/device.h"

typedef enum gf_share {
    GF_IMAGES_SHARE = 2,    /* whole images between stages, second inputs, tables and workspaces */
    GF_BANDS_SHARE = 4,     /* the bands of all threads together, or a tile */
    GF_WINDOW_SHARE = 8,    /* a band of one row, so that a real one has two at least */
    GF_ONE_BAND_SHARE = 16, /* the size of band that is aimed for */

    GF_CODEC_DATA_SHARE = 4, /* a file's data, and its planes, before any stage has begun */
    GF_ENCODED_SHARE = 6,
    GF_DECODED_SHARE = 12,
    GF_ENCODER_SCRATCH_SHARE = 16,

    /* From task to task; these go when a task needs the room. */
    GF_KEPT_OPERANDS_SHARE = 4,

    GF_GROUP_SHARE = 4, /* one thread's group of tasks; those of all threads take three quarters */
} gf_share;

/* Without a budget, any number of bytes. */
static inline size_t gf_share_of(const gf_device *device, gf_share share)
{
    return device->budget ? device->budget / share : SIZE_MAX;
}

#endif
