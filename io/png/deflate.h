/* The symbols of deflate (RFC 1951), and its stream of bits. */
#ifndef GF_IO_PNG_DEFLATE_H
#define GF_IO_PNG_DEFLATE_H

#include "io/bytes.h"

enum {
    GF_END_OF_BLOCK = 256,
    GF_DEFLATE_SYMBOLS = 286, /* of literals and lengths */
    GF_DISTANCE_SYMBOLS = 30,
    GF_ALL_SYMBOLS = GF_DEFLATE_SYMBOLS + GF_DISTANCE_SYMBOLS,
    GF_DEFLATE_WINDOW = 32768,
    GF_LONGEST_CODE = 15,
    GF_SHORTEST_RUN = 4, /* shorter ones are cheaper as literals */
    GF_LONGEST_RUN = 258,
    GF_ADLER_MODULUS = 65521,
};

typedef struct gf_token {
    int symbol;
    unsigned extra; /* the value of the bits after it */
} gf_token;

/* A literal, or the end of a block. */
GF_INLINE gf_token gf_plain_token(int symbol)
{
    const gf_token token = {symbol, 0};
    return token;
}

/* For lengths short of the longest, which has a symbol to itself. */
GF_INLINE int gf_run_extra_bits(int length)
{
    return gf_bit_width((length - 3) | 4) - 3;
}

GF_INLINE gf_token gf_run_token(int length)
{
    const int bits = gf_run_extra_bits(length);
    const gf_token token = {257 + 4 * bits + ((length - 3) >> bits),
                            (length - 3) & ((1u << bits) - 1)};
    return length == GF_LONGEST_RUN ? gf_plain_token(GF_DEFLATE_SYMBOLS - 1) : token;
}

GF_INLINE gf_token gf_distance_token(int distance)
{
    const int bits = gf_bit_width((distance - 1) | 2) - 2;
    const gf_token token = {GF_DEFLATE_SYMBOLS + 2 * bits + ((distance - 1) >> bits),
                            (distance - 1) & ((1u << bits) - 1)};
    return token;
}

/* Where runs are the only matches, each length is followed by a 0 bit for the distance 1. */
GF_INLINE int gf_bits_after(int symbol)
{
    const bool has_rest = symbol >= 261 && symbol < GF_DEFLATE_SYMBOLS - 1;
    return (symbol > GF_END_OF_BLOCK) + (has_rest ? (symbol - 261) / 4 : 0);
}

/* Otherwise a distance is a symbol of its own. */
GF_INLINE int gf_extra_bits(int symbol)
{
    return symbol < GF_DEFLATE_SYMBOLS ? gf_bits_after(symbol) - (symbol > GF_END_OF_BLOCK)
                                       : GF_MAX((symbol - GF_DEFLATE_SYMBOLS) / 2 - 1, 0);
}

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
#if GF_HOST_IS_BIG
    const uint64_t bytes = __builtin_bswap64(w->pending);
#else
    const uint64_t bytes = w->pending;
#endif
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

/* Appends an empty stored block, which ends on a byte, and returns that end. */
GF_INLINE uint8_t *gf_end_on_byte(gf_bit_writer *w)
{
    gf_put_bits(w, 0, GF_ROUND_UP(w->count + 3, 8) - w->count);
    gf_put_bits(w, 0xFFFF0000, 32);
    return w->out;
}

#endif
