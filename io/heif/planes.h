/* From interleaved rows to the planes that AV1 codes, at their full range. */
#ifndef GF_IO_HEIF_PLANES_H
#define GF_IO_HEIF_PLANES_H

#include "core/image.h"
#include "io/heif/module.h"

/* Whether every sample of a 16-bit image comes back the same from so many bits. */
bool gf_fits_in_bits(const gf_view *image, int bits);

/* The matrix is the identity, BT.601's or BT.2020's. With `narrow`, the rows' black is 16 of 255.
 */
void gf_fill_colour_planes(const gf_heif_planes *planes, const gf_view *image, int matrix,
                           bool narrow);

void gf_fill_alpha_plane(const gf_heif_planes *plane, const gf_view *image);

#endif
