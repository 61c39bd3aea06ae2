/* Metadata as JPEG stores it, in the application segments of its header. */
#ifndef GF_IO_JPEG_MARKERS_H
#define GF_IO_JPEG_MARKERS_H

#include "io/metadata.h"

enum { GF_JPEG_APP1 = 0xE1, GF_JPEG_APP2 = 0xE2 };

/* Comments, and all application segments but those that libjpeg reads: APP0 and APP14. */
GF_INLINE bool gf_jpeg_is_metadata(int marker)
{
    return marker == 0xFE || (marker >= GF_JPEG_APP1 && marker <= 0xEF && marker != 0xEE);
}

/*
 * `segments` is a header's metadata, whole and one after another; `jfif` is the
 * density in its APP0. A profile or an XMP extension with parts missing is left out.
 */
bool gf_jpeg_parse_metadata(const gf_buffer *segments, gf_resolution jfif, gf_metadata *metadata,
                            gf_error *err);

/* What follows the start of the image. Only grey and YCbCr may have a JFIF segment. */
bool gf_jpeg_append_metadata(gf_buffer *out, const gf_metadata *metadata, bool jfif, gf_error *err);

#endif
