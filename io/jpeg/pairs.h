/*
 * A table that decodes up to two AC symbols in one lookup. The first must lie wholly in the bits
 * that are looked up. Of the last, the code and the value's sign are enough.
 */
#ifndef GF_IO_JPEG_PAIRS_H
#define GF_IO_JPEG_PAIRS_H

#include "io/jpeg/symbols.h"

enum { GF_JPEG_PAIR_BITS = 10 };

/*
 * A lone symbol is its own first, and a lone end of block has a zero before it. Where the bits tell
 * no symbol, both advances leave the block.
 */
typedef struct __attribute__((aligned(8))) gf_jpeg_pair {
    uint8_t total_bits;
    uint8_t shift;                  /* 64 - total_bits */
    uint8_t first_advance, advance; /* to each value's place, from the place before the pair */
    int16_t first_value;
    uint16_t bias; /* added to the pair's bits, it leaves the last value in the lowest 16 */
} gf_jpeg_pair;

typedef struct gf_jpeg_pairs {
    gf_jpeg_pair by_prefix[1 << GF_JPEG_PAIR_BITS];
} gf_jpeg_pairs;

void gf_jpeg_build_pairs(gf_jpeg_pairs *pairs, const gf_jpeg_table *table);

#endif
