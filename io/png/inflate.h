/*
 * An inflater that can start at any block of a deflate stream, without the 32 KiB before it. It
 * writes 16-bit symbols: a byte, or 256 plus a position in that unknown window. It accepts the
 * streams that zlib does, but leaves its caller to check that a position lies within the stream.
 */
#ifndef GF_IO_PNG_INFLATE_H
#define GF_IO_PNG_INFLATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/cpu.h"

enum {
    GF_WINDOW = 32 << 10,
    GF_SYMBOL_KINDS = 256 + GF_WINDOW,
    GF_INFLATE_OVERREAD = 640,  /* bytes: the longest header, and a word */
    GF_INFLATE_OVERWRITE = 288, /* symbols: literals and the longest match, in whole vectors */
};

typedef enum gf_inflate_phase {
    GF_BETWEEN_BLOCKS,
    GF_IN_STORED_BLOCK,
    GF_IN_CODED_BLOCK,
    GF_STREAM_ENDED,
    GF_STREAM_INVALID,
} gf_inflate_phase;

/* A place in a stream: all that is needed to go on from there. */
typedef struct gf_inflater {
    size_t bit; /* from the start of the input */
    gf_inflate_phase phase;
    bool final;
    unsigned stored;           /* bytes left in such a block */
    uint8_t lengths[288 + 32]; /* of the codes for literals and lengths, then for distances */
} gf_inflater;

typedef struct gf_inflate_bounds {
    size_t handover; /* stop at the first bit from here on that gf_find_block_fn could return */
    size_t last_bit; /* stop once past this */
    size_t symbols;  /* stop at this many or more */
} gf_inflate_bounds;

/* Returns the number of symbols written. The GF_WINDOW before `out` must count up from 256. */
typedef size_t gf_inflate_fn(gf_inflater *inflater, const uint8_t *in, uint16_t *out,
                             gf_inflate_bounds bounds);

/* The first bit that starts a valid header of a dynamic block, not a final one; or SIZE_MAX. */
typedef size_t gf_find_block_fn(const uint8_t *in, size_t size);

/* Replaces each symbol by its entry in `bytes`, whose first 256 are their own indices. */
typedef void gf_resolve_fn(uint8_t *out, const uint16_t *symbols, size_t count,
                           const uint8_t bytes[static GF_SYMBOL_KINDS]);

/* Whether a block that starts with these bits is of the kind that can be found. */
GF_INLINE bool gf_is_findable(uint64_t header)
{
    return (header & 7) == 4;
}

GF_ISA_DECLARE(gf_inflate_fn, gf_inflate);
GF_ISA_DECLARE(gf_find_block_fn, gf_find_block);
GF_ISA_DECLARE(gf_resolve_fn, gf_resolve);

#endif
