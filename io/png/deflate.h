/* Compresses pieces of a deflate stream that depend on no other, and join by concatenation. */
#ifndef GF_IO_PNG_DEFLATE_H
#define GF_IO_PNG_DEFLATE_H

#include "io/stash.h"

/* Appends a piece, which does not end the stream. Level 1 is ISA-L's; the others are zlib's. */
bool gf_deflate_piece(gf_buffer *out, const uint8_t *data, size_t size, int level,
                      gf_stash *scratch, gf_error *err);

#endif
