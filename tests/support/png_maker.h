/* PNG files built from their parts, so that any part can be odd or wrong. */
#ifndef GF_TESTS_PNG_MAKER_H
#define GF_TESTS_PNG_MAKER_H

#include "core/memory.h"
#include "tests/support/random.h"

typedef struct png_parts {
    int width, height, bits, type;
    gf_buffer palette, transparency; /* their chunks are left out if they are empty */
    gf_buffer filtered, stream;
} png_parts;

enum { PNG_FORMATS = 15 }; /* colour types at each of their depths */

/* All but the stream. The rows are random differences, which compress in one of several ways. */
png_parts random_png_parts(rng *r, int format, int width, int height);
void free_png_parts(png_parts *parts);

typedef struct deflating {
    int level, strategy;
    int memory;         /* zlib's level, which sets the length of blocks; 0 for the usual */
    size_t flush_bytes; /* how often to end a block and add an empty one; 0 for never */
    bool zero_history;  /* lets matches reach before the start, which is invalid */
} deflating;

/* Replaces the stream. */
void deflate_png_parts(png_parts *parts, deflating how);

/* The IDAT chunks have up to `chunk_bytes` each, and some are empty. */
gf_buffer assemble_png(rng *r, const png_parts *parts, int chunk_bytes);

#endif
