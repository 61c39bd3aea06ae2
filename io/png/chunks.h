/* The frame that every PNG chunk has, and the few constants that several files need. */
#ifndef GF_IO_PNG_CHUNKS_H
#define GF_IO_PNG_CHUNKS_H

#include "core/image.h"
#include "core/memory.h"
#include "io/bytes.h"

GF_BEGIN_C

#define GF_PNG_SIGNATURE "\x89PNG\r\n\x1A\n"

/* A chunk's length and type come before its data, and its CRC after. */
enum { GF_PNG_SIGNATURE_BYTES = 8, GF_PNG_CHUNK_HEADER = 8, GF_PNG_CHUNK_FRAME = 12 };

enum { GF_PNG_INDEXED = 3 }; /* the header's code for a palette */

/* The header's code for grey or RGB, with or without alpha. */
static inline uint8_t gf_png_color_type(gf_layout layout)
{
    return (gf_colors(layout) == 3 ? 2 : 0) + (gf_has_alpha(layout) ? 4 : 0);
}

/* These two need only the chunk's header. */
static inline size_t gf_png_data_size(const uint8_t *chunk)
{
    return gf_load_be(chunk, 4);
}

static inline bool gf_png_chunk_is(const uint8_t *chunk, const char *type)
{
    return memcmp(chunk + 4, type, 4) == 0;
}

bool gf_png_crc_holds(const uint8_t *chunk);

/* Around a chunk's data. `start` is the size that `out` had before the chunk. */
bool gf_png_begin_chunk(gf_buffer *out, const char *type, gf_error *err);
bool gf_png_end_chunk(gf_buffer *out, size_t start, gf_error *err);

bool gf_png_append_chunk(gf_buffer *out, const char *type, const void *data, size_t size,
                         gf_error *err);

GF_END_C

#endif
