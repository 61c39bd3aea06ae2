/* Metadata as PNG stores it, in ancillary chunks. */
#ifndef GF_IO_PNG_METADATA_H
#define GF_IO_PNG_METADATA_H

#include "io/metadata.h"

enum { GF_PNG_CHUNK_HEAD = 32 };

/* By its header. Colour counts only before the pixels; EXIF and XMP are often put after them. */
bool gf_png_may_be_metadata(const uint8_t *chunk, bool past_pixels);

/* By a chunk's first bytes, which tell XMP from other text. */
bool gf_png_is_metadata(const uint8_t head[static GF_PNG_CHUNK_HEAD]);

/* Takes a whole chunk. The first of a kind counts, and a damaged one is passed over. */
bool gf_png_parse_metadata(const uint8_t *chunk, gf_metadata *metadata, gf_error *err);

/* What goes between the header and the pixels. */
bool gf_png_append_metadata(gf_buffer *out, const gf_metadata *metadata, gf_error *err);

#endif
