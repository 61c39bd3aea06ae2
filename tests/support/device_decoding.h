/* Checks of decoding on JPEG engines, for the stand-in and for a real GPU alike. */
#ifndef GF_TESTS_DEVICE_DECODING_H
#define GF_TESTS_DEVICE_DECODING_H

#include "core/memory.h"
#include "io/gpu/engines.h"

/*
 * Offers the file to the engines, and reads it on the CPU if they leave it. Asserts the pixels, or
 * the error, of a reader that never offered it. Returns whether they took it.
 */
bool assert_decodes_alike(gf_engines *engines, gf_buffer file);

/* Every sampling, with sides up to `limit`. The engines must take the ordinary files. */
void check_sound_files(gf_engines *engines, int rounds, int limit);

/* Cut at every length, and with `rounds` random corruptions, of which some leave a valid file. */
void check_damaged_files(gf_engines *engines, int rounds);

/* Blocks from the strongest that a picture can give to those that overflow a transform. */
void check_extreme_coefficients(gf_engines *engines, int rounds);

#endif
