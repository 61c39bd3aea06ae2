/*
 * A device for one thread, whose memory is cut from one block of another's. Hundreds of images then
 * cost no lock and no call of the driver. What finds no room there comes from the other device.
 */
#ifndef GF_DEVICE_ARENA_H
#define GF_DEVICE_ARENA_H

#include "device/device.h"

/* Closing it leaves `device` open. */
gf_device *gf_arena_open(gf_device *device, size_t bytes, gf_error *err);

#endif
