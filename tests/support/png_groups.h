/* Checks of decoding groups of PNG files, for the stand-in and for a real GPU alike. */
#ifndef GF_TESTS_PNG_GROUPS_H
#define GF_TESTS_PNG_GROUPS_H

#include "core/memory.h"
#include "device/device.h"

/*
 * Offers any bytes to the device as one group, and says which files it `decoded`. Fails unless the
 * CPU's reader accepts each of those, with the same pixels; and so must libpng, but for `indices`.
 */
bool check_png_group(gf_device *gpu, const gf_buffer *files, int count, bool indices, bool *decoded,
                     gf_error *err);

/* Runs the cmocka tests, which also hold the device to the reference. Gives how many failed. */
int check_png_groups(gf_device *gpu, int rounds);

#endif
