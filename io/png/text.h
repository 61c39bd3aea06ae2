/* What PNG's text chunks hold, and its other deflated blocks. Each function takes a whole chunk. */
#ifndef GF_IO_PNG_TEXT_H
#define GF_IO_PNG_TEXT_H

#include "core/memory.h"

bool gf_png_is_text(const uint8_t *chunk);

/* Empty if the chunk is not text, or is malformed. */
const char *gf_png_keyword(const uint8_t *chunk);

/*
 * Fills an empty buffer with a text chunk's text, or with an iCCP chunk's profile. It stays empty
 * if that is damaged. Only iTXt holds UTF-8; the others hold Latin-1.
 */
bool gf_png_load_text(const uint8_t *chunk, gf_buffer *text, gf_error *err);

/* ImageMagick, ExifTool and Exiv2 store blocks as hexadecimal text, under keywords that start so.
 */
#define GF_PNG_RAW_PROFILE "Raw profile type "

void gf_png_decode_raw_profile(gf_buffer *text);
bool gf_png_append_raw_profile(gf_buffer *out, const char *name, const gf_buffer *block,
                               gf_error *err);

#endif
