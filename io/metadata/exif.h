/*
 * Reads and amends an EXIF block. Nothing in it ever moves, because makers' notes hold offsets that
 * only their makers understand. Damaged parts are passed over.
 */
#ifndef GF_IO_METADATA_EXIF_H
#define GF_IO_METADATA_EXIF_H

#include "io/metadata.h"

bool gf_exif_has_orientation(const gf_buffer *exif);
int gf_exif_orientation(const gf_buffer *exif); /* 1 to 8, and 1 unless the block says otherwise */
gf_resolution gf_exif_resolution(const gf_buffer *exif);
bool gf_exif_says_adobe_rgb(const gf_buffer *exif);

/* Adds the tag, and if need be the block, unless the orientation is 1. */
bool gf_exif_set_orientation(gf_buffer *exif, int orientation, gf_error *err);

/* The same for a resolution, which is left out if it has no unit. */
bool gf_exif_set_resolution(gf_buffer *exif, gf_resolution resolution, gf_error *err);

/* These only change tags that are there. */
void gf_exif_set_size(gf_buffer *exif, int width, int height);
void gf_exif_set_srgb(gf_buffer *exif);

/* The thumbnail, and JPEG previews in makers' notes. They may show what was cropped away. */
void gf_exif_wipe_previews(gf_buffer *exif);

/* Fills an empty buffer with a new block, which has the safe tags and no other byte of the old. */
bool gf_exif_copy_safe(gf_buffer *out, const gf_buffer *exif, gf_error *err);

#endif
