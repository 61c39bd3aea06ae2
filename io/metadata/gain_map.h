/* What XMP and makers' notes say about a gain map; see io/jpeg/gain_map.h. */
#ifndef GF_IO_METADATA_GAIN_MAP_H
#define GF_IO_METADATA_GAIN_MAP_H

#include "io/metadata.h"

/*
 * Fills an empty buffer with a gain map's own XMP, or only the part that describes it. `exif` is
 * the photograph's: Apple's notes in it are not carried, so their headroom goes here. `neutral`
 * becomes the sample, from 0 to 1, that leaves a pixel as it is.
 */
bool gf_gain_map_xmp(gf_buffer *out, const gf_buffer *xmp, gf_keep keep, const gf_buffer *exif,
                     double *neutral, gf_error *err);

/* Adds Ultra HDR's directory to a photograph's XMP, for a gain map of so many bytes. */
bool gf_announce_gain_map(gf_buffer *xmp, size_t bytes, gf_error *err);

#endif
