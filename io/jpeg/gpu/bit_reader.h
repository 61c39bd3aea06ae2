/* Reads JPEG data that has no escapes, from the highest bit down, for C and CUDA. */
#ifndef GF_IO_JPEG_GPU_BIT_READER_H
#define GF_IO_JPEG_GPU_BIT_READER_H

#include "io/bytes.h"
#include "io/jpeg/symbols.h"

enum { GF_JPEG_DATA_SLACK = 256 }; /* bytes after the data: more than a block can take */

typedef struct gf_bit_reader {
    const uint32_t *words;
    uint32_t at;        /* in bits */
    uint32_t high, low; /* the word that has that bit, and the next */
} gf_bit_reader;

GF_INLINE uint32_t gf_word_at(const uint32_t *words, uint32_t index)
{
    const uint32_t stored = words[index];
    return gf_load_be((const uint8_t *)&stored, 4);
}

/* The data is aligned to four bytes. */
GF_INLINE gf_bit_reader gf_bit_reader_at(const uint8_t *data, uint32_t at)
{
    const uint32_t *words = (const uint32_t *)data;
    const gf_bit_reader r = {words, at, gf_word_at(words, at / 32), gf_word_at(words, at / 32 + 1)};
    return r;
}

/* The next 32 bits, at the top. */
GF_INLINE uint64_t gf_peek_bits(const gf_bit_reader *r)
{
    return ((uint64_t)r->high << 32 | r->low) << r->at % 32 >> 32 << 32;
}

/* At most 32. */
GF_INLINE void gf_skip_bits(gf_bit_reader *r, int count)
{
    const bool crosses = r->at % 32 + count >= 32;
    r->at += count;
    if (crosses) {
        r->high = r->low;
        r->low = gf_word_at(r->words, r->at / 32 + 1);
    }
}

/* A symbol of no bits if no code starts there. It has no loop, for which a whole warp would wait.
 */
GF_INLINE gf_jpeg_symbol gf_peek_symbol(const gf_bit_reader *r, const gf_jpeg_table *table)
{
    const uint32_t top = (uint32_t)(gf_peek_bits(r) >> 48);
    gf_jpeg_symbol symbol = table->by_prefix[top >> (16 - GF_JPEG_LOOKUP_BITS)];
    if (symbol.total_bits == 0) {
        int length = GF_JPEG_LOOKUP_BITS + 1;
        for (int shorter = GF_JPEG_LOOKUP_BITS + 1; shorter < 16; shorter++)
            length += top >= table->limit[shorter];
        if (top >= table->limit[GF_JPEG_LOOKUP_BITS] && top < table->limit[16])
            symbol = table->by_rank[(uint8_t)(table->rank_offset[length] + (top >> (16 - length)))];
    }
    return symbol;
}

/* Moves past the symbol, and gives the value after its code. */
GF_INLINE int gf_take_value(gf_bit_reader *r, gf_jpeg_symbol symbol)
{
    const int value = gf_jpeg_value_of(&symbol, gf_peek_bits(r));
    gf_skip_bits(r, symbol.total_bits);
    return value;
}

/* No code is all ones, so fewer than eight before the end can only be padding. */
GF_INLINE bool gf_only_padding_left(const gf_bit_reader *r, uint32_t end)
{
    const int left = (int)(end - r->at);
    const uint32_t zeros = ~(uint32_t)(gf_peek_bits(r) >> 32) >> 24;
    return (left < 8) & (zeros >> (8 - GF_CLAMP(left, 0, 8)) == 0);
}

#endif
