/*
 * Looks through a PNG's chunks before its pixels are read, since metadata may come after them. It
 * consumes nothing, and leaves damage for the decoder to find.
 */
#ifndef GF_IO_PNG_CHUNK_SCAN_H
#define GF_IO_PNG_CHUNK_SCAN_H

#include "io/fs/input.h"
#include "io/metadata.h"

/* How far into a pipe it looks, which must all be held in memory. */
enum { GF_PNG_PIPE_LOOKAHEAD = 16 << 20 };

/* The input is at the signature. An animation's still image is a frame even if it is not played. */
bool gf_png_scan_chunks(gf_input *in, gf_metadata *metadata, int *frames, gf_error *err);

#endif
