/* Checks of the encoders that run on a device, for the stand-in and for a real GPU alike. */
#ifndef GF_TESTS_DEVICE_ENCODING_H
#define GF_TESTS_DEVICE_ENCODING_H

#include "device/device.h"
#include "io/writer.h"
#include "tests/support/random.h"

/* Uploads the image, and has the device encode it. */
bool write_on_device(const char *path, gf_device *device, const gf_view *image,
                     gf_write_options options, size_t scratch_bytes, gf_error *err);

/* A JPEG must have the CPU's bytes. A PNG must decode in libpng, and have the reference's bytes. */
void assert_device_encodes(gf_device *device, const char *path, const gf_view *image,
                           gf_write_options options);

/* Many at once, as JPEG and PNG by turns, and one of them larger than a staging buffer. */
void check_group_of_images(gf_device *device, int count, size_t scratch_bytes);

/* On random images with sides up to `limit`. */
void check_jpeg_encoding(gf_device *device, int rounds, int limit);
void check_png_encoding(gf_device *device, int rounds, int limit);

/* Fills it with a gradient that rises `slant` times as fast downwards, dithered by a matrix. */
void dither_on_a_slant(rng *r, const gf_view *image, int slant);

/* Fills it with short runs of so many colours, which repeat no neighbour, as in a busy map. */
void scatter_colours(rng *r, const gf_view *image, int count);

#endif
