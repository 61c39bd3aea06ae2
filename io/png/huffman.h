/* Huffman codes for deflate (RFC 1951), and the bit stream that they go into. */
#ifndef GF_IO_PNG_HUFFMAN_H
#define GF_IO_PNG_HUFFMAN_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "core/compiler.h"

enum { GF_END_OF_BLOCK = 256, GF_DEFLATE_SYMBOLS = 286, GF_HUFFMAN_COUNT_BITS = 18 };

typedef struct gf_bit_writer {
    uint8_t *out;
    uint64_t pending; /* from the lowest bit up */
    unsigned count;
} gf_bit_writer;

/* Up to 56 bits may be added between flushes. */
GF_INLINE void gf_add_bits(gf_bit_writer *w, uint64_t bits, unsigned count)
{
    w->pending |= bits << w->count;
    w->count += count;
}

/* Stores eight bytes, and moves past the whole ones. */
GF_INLINE void gf_flush_bits(gf_bit_writer *w)
{
    const uint64_t bytes = htole64(w->pending);
    memcpy(w->out, &bytes, sizeof bytes);
    w->out += w->count / 8;
    w->pending >>= w->count & ~7u;
    w->count %= 8;
}

GF_INLINE void gf_put_bits(gf_bit_writer *w, uint64_t bits, unsigned count)
{
    gf_add_bits(w, bits, count);
    gf_flush_bits(w);
}

/*
 * Makes a complete code of at most `max_length` bits for the symbols that occur, of which there
 * must be two. Codes are reversed, as deflate stores them. Counts fit GF_HUFFMAN_COUNT_BITS.
 */
void gf_huffman_code(const uint32_t *counts, int symbols, int max_length, uint8_t *lengths,
                     uint16_t *codes);

/* Starts a block with these literal and length codes, in which a 0 bit is the distance 1. */
void gf_put_block_header(gf_bit_writer *w, const uint8_t lengths[static GF_DEFLATE_SYMBOLS]);

#endif
