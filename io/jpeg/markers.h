/* Metadata as JPEG stores it, in the application segments of its header. */
#ifndef GF_IO_JPEG_MARKERS_H
#define GF_IO_JPEG_MARKERS_H

#include "io/metadata.h"

enum { GF_JPEG_APP1 = 0xE1, GF_JPEG_APP2 = 0xE2 };

/*
 * `segments` is a header's APP1 and APP2 segments, whole and one after another; `jfif` is the
 * density in its APP0. A profile or an XMP extension with parts missing is left out.
 */
bool gf_jpeg_parse_metadata(const gf_buffer *segments, gf_resolution jfif, gf_metadata *metadata,
                            gf_error *err);

/* What follows the start of the image: a JFIF segment, and then the metadata. */
bool gf_jpeg_append_metadata(gf_buffer *out, const gf_metadata *metadata, gf_error *err);

#endif
