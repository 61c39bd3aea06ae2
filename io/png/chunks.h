/* Writes PNG's chunks, those of metadata among them. */
#ifndef GF_IO_PNG_CHUNKS_H
#define GF_IO_PNG_CHUNKS_H

#include "io/metadata.h"

GF_BEGIN_C

#define GF_PNG_SIGNATURE "\x89PNG\r\n\x1A\n"
#define GF_PNG_XMP_KEYWORD "XML:com.adobe.xmp"

/* A chunk's length and type come before its data, and its CRC after. */
enum { GF_PNG_SIGNATURE_BYTES = 8, GF_PNG_CHUNK_HEADER = 8, GF_PNG_CHUNK_FRAME = 12 };

/* Around a chunk's data. `start` is the size that `out` had before the chunk. */
bool gf_png_begin_chunk(gf_buffer *out, const char *type, gf_error *err);
bool gf_png_end_chunk(gf_buffer *out, size_t start, gf_error *err);

bool gf_png_append_chunk(gf_buffer *out, const char *type, const void *data, size_t size,
                         gf_error *err);

/* What goes between the header and the pixels. */
bool gf_png_append_metadata(gf_buffer *out, const gf_metadata *metadata, gf_error *err);

GF_END_C

#endif
