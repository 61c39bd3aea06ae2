/* Checks of decoding JPEG on a GPU, for the stand-in and for a real GPU alike. */
#ifndef GF_TESTS_DEVICE_DECODING_H
#define GF_TESTS_DEVICE_DECODING_H

#include "core/memory.h"
#include "device/device.h"

typedef struct decoder {
    gf_device *gpu;
    int divisor; /* of the image's sides: 1, 2, 4 or 8 */
} decoder;

/*
 * Offers the file to the decoder, and reads it on the CPU if that leaves it. Asserts the pixels, or
 * the error, of a reader that never offered it. Returns whether the decoder took it.
 */
bool assert_decodes_alike(decoder how, gf_buffer file);

/* Every sampling, with sides up to `limit`. The decoder must take the ordinary files. */
void check_sound_files(decoder how, int rounds, int limit);

/* Cut at every length, and with `rounds` random corruptions, of which some leave a valid file. */
void check_damaged_files(decoder how, int rounds);

/* Progressive files whose scans divide the levels in any way. The decoder must take them. */
void check_scan_scripts(decoder how, int rounds);

/* Offers many files at once, of mixed sizes, scales and formats, of which some are cut off. */
void check_group_of_files(gf_device *gpu, int count);

/* Blocks from the strongest that a picture can give to those that overflow a transform. */
void check_extreme_coefficients(decoder how, int rounds);

#endif
