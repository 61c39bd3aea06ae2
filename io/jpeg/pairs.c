#include "io/jpeg/pairs.h"

enum { BITS = GF_JPEG_PAIR_BITS, END = GF_JPEG_END_OF_BLOCK };

/* Those of its code, and the one that tells its value's sign. */
static int telling_bits(const gf_jpeg_symbol *symbol)
{
    return symbol->total_bits - symbol->value_bits + (symbol->value_bits > 0);
}

/* The symbol after the first `used` bits of a prefix, if the others tell it. */
static const gf_jpeg_symbol *symbol_at(const gf_jpeg_table *table, uint64_t prefix, int used)
{
    const gf_jpeg_symbol *symbol = gf_jpeg_find_symbol(table, prefix << used);
    return symbol && used + telling_bits(symbol) <= BITS ? symbol : NULL;
}

static void append(gf_jpeg_pair *pair, const gf_jpeg_symbol *symbol, uint64_t prefix)
{
    const int value = gf_jpeg_value_of(symbol, prefix << pair->total_bits);
    pair->total_bits += symbol->total_bits;
    pair->shift = 64 - pair->total_bits;
    pair->advance += symbol->advance;
    pair->bias = (uint16_t)(value - (prefix >> pair->shift));
}

/* Returns how many of the prefix's bits the pair depends on. */
static int make_pair(gf_jpeg_pair *pair, const gf_jpeg_table *table, uint64_t prefix)
{
    const gf_jpeg_symbol *first = symbol_at(table, prefix, 0);
    if (!first) {
        *pair = (gf_jpeg_pair){.first_advance = END, .advance = END};
        return BITS;
    }
    *pair = (gf_jpeg_pair){.first_advance = first->advance == END ? 1 : first->advance,
                           .first_value = (int16_t)gf_jpeg_value_of(first, prefix)};
    append(pair, first, prefix);
    if (first->advance == END || first->total_bits >= BITS)
        return telling_bits(first);
    const gf_jpeg_symbol *second = symbol_at(table, prefix, first->total_bits);
    if (!second)
        return BITS;
    append(pair, second, prefix);
    return first->total_bits + telling_bits(second);
}

void gf_jpeg_build_pairs(gf_jpeg_pairs *pairs, const gf_jpeg_table *table)
{
    for (int i = 0; i < 1 << BITS;) {
        gf_jpeg_pair pair;
        const int spare = BITS - make_pair(&pair, table, (uint64_t)i << (64 - BITS));
        for (const int end = i + (1 << spare); i < end; i++)
            pairs->by_prefix[i] = pair;
    }
}
