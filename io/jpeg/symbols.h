/* Looking up JPEG's Huffman codes, for C and CUDA. */
#ifndef GF_IO_JPEG_SYMBOLS_H
#define GF_IO_JPEG_SYMBOLS_H

#include <stddef.h>
#include <stdint.h>

#include "core/compiler.h"

enum {
    GF_JPEG_LOOKUP_BITS = 10,
    GF_JPEG_END_OF_BLOCK = 64, /* as an advance, further than any run goes */
};

typedef struct __attribute__((aligned(4))) gf_jpeg_symbol {
    uint8_t total_bits; /* of the code and the value after it; 0 if there is no such code */
    uint8_t value_bits;
    uint16_t advance; /* to the value's place in the block */
} gf_jpeg_symbol;

typedef struct gf_jpeg_table {
    gf_jpeg_symbol by_prefix[1 << GF_JPEG_LOOKUP_BITS]; /* the short codes */
    gf_jpeg_symbol by_rank[256];
    uint32_t limit[17]; /* by length: the first 16 bits that start a longer code */
    int rank_offset[17];
} gf_jpeg_table;

/* The one whose code starts the bits, from the highest down; NULL if none does. */
GF_INLINE const gf_jpeg_symbol *gf_jpeg_find_symbol(const gf_jpeg_table *table, uint64_t bits)
{
    const gf_jpeg_symbol *symbol = &table->by_prefix[bits >> (64 - GF_JPEG_LOOKUP_BITS)];
    if (__builtin_expect(symbol->total_bits, 1))
        return symbol;
    for (int length = GF_JPEG_LOOKUP_BITS; length <= 16; length++) {
        if (bits >> 48 < table->limit[length]) {
            symbol =
                &table->by_rank[(uint8_t)(table->rank_offset[length] + (bits >> (64 - length)))];
            return length > GF_JPEG_LOOKUP_BITS && symbol->total_bits ? symbol : NULL;
        }
    }
    return NULL;
}

/* The value after that code. Its bits start with 1 if it is positive. */
GF_INLINE int gf_jpeg_value_of(const gf_jpeg_symbol *symbol, uint64_t bits)
{
    const unsigned mask = (1u << symbol->value_bits) - 1;
    const unsigned value = bits >> (64 - symbol->total_bits) & mask;
    return (int)(value - (value > mask / 2 ? 0 : mask));
}

#endif
