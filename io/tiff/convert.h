/* How a TIFF page's samples become an image's. */
#ifndef GF_IO_TIFF_CONVERT_H
#define GF_IO_TIFF_CONVERT_H

#include "io/tiff/pixels.h"

/* `planes` has a row for each channel if they are planar, and otherwise one. */
void gf_tiff_convert_row(const gf_tiff_pixels *pixels, const uint8_t *const *planes, uint8_t *to,
                         int width);

/* One of a row's interleaved samples as it is stored, apart from being scaled to the depth. */
void gf_tiff_copy_sample(const gf_tiff_pixels *pixels, const uint8_t *row, int sample, uint8_t *to,
                         int width);

#endif
