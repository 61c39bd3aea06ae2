/*
 * Deflate's headers, codes and look-up tables (RFC 1950 and 1951), for the reference and CUDA
 * alike. Nothing here knows where a stream ends: callers pad it, and check the position afterwards.
 */
#ifndef GF_IO_PNG_GPU_INFLATE_H
#define GF_IO_PNG_GPU_INFLATE_H

#include "io/png/deflate.h"

/* Each block costs the time of some kilobytes, so a stream of many tiny ones is for the CPU. */
GF_INLINE int gf_most_blocks(uint32_t output_bytes)
{
    return 64 + output_bytes / 2048;
}

/* Bits */

typedef struct gf_bit_reader {
    const uint32_t *words;
    uint32_t at;
    uint32_t bits;     /* the 32 from there on */
    uint32_t ahead[2]; /* the words that hold the 32 after those */
} gf_bit_reader;

/* The 32 bits from `shift` on, modulo 32, which a GPU gives in one instruction. */
GF_INLINE uint32_t gf_funnel(uint32_t low, uint32_t high, uint32_t shift)
{
#ifdef __CUDA_ARCH__
    return __funnelshift_r(low, high, shift);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> shift % 32);
#endif
}

GF_INLINE uint32_t gf_stream_word(const uint32_t *word)
{
#ifdef __CUDA_ARCH__
    return *word;
#else
    return gf_load_le((const uint8_t *)word, 4);
#endif
}

GF_INLINE void gf_load_ahead(gf_bit_reader *in)
{
    in->ahead[0] = gf_stream_word(in->words + in->at / 32 + 1);
    in->ahead[1] = gf_stream_word(in->words + in->at / 32 + 2);
}

GF_INLINE gf_bit_reader gf_read_bits_at(const uint32_t *words, uint32_t at)
{
    gf_bit_reader in = {words, at, 0, {0}};
    gf_load_ahead(&in);
    in.bits = gf_funnel(gf_stream_word(words + at / 32), in.ahead[0], at);
    return in;
}

/* Skips `count` modulo 32. The next code can be looked up while the loads are under way. */
GF_INLINE void gf_skip_bits(gf_bit_reader *in, uint32_t count)
{
    in->bits = gf_funnel(in->bits, gf_funnel(in->ahead[0], in->ahead[1], in->at), count);
    in->at += count % 32;
    gf_load_ahead(in);
}

GF_INLINE uint32_t gf_take_bits(gf_bit_reader *in, uint32_t count)
{
    const uint32_t bits = in->bits & ((1u << count) - 1);
    gf_skip_bits(in, count);
    return bits;
}

GF_INLINE uint32_t gf_reverse_16(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __brev(bits) >> 16;
#else
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
    return __builtin_bswap16(bits);
#endif
}

/* Canonical codes */

enum { GF_LITERAL_CODES = 288, GF_DISTANCE_CODES = 32, GF_LENGTH_CODES = 19 };
enum { GF_CODE_SPACE = 1 << 16 };

/* Aligned to the top of 16 bits, codes grow with their length. */
typedef struct gf_canonical {
    uint32_t end[GF_LONGEST_CODE + 1];   /* of the codes of each length */
    uint16_t first[GF_LONGEST_CODE + 2]; /* where in `sorted` each length starts */
    uint16_t sorted[GF_LITERAL_CODES];
} gf_canonical;

typedef struct gf_codeword {
    uint32_t symbol, length; /* the length is 0 if there is no such code */
} gf_codeword;

/* From the number of codes of each length, fills in all but `sorted`. */
GF_INLINE void gf_count_codes(gf_canonical *code, const uint32_t *counts)
{
    uint32_t end = 0, first = 0;
    code->end[0] = code->first[1] = 0;
    for (int n = 1; n <= GF_LONGEST_CODE; n++) {
        code->end[n] = end += counts[n] << (16 - n);
        code->first[n + 1] = first += counts[n];
    }
}

GF_INLINE bool gf_is_complete(const gf_canonical *code)
{
    return code->end[GF_LONGEST_CODE] == GF_CODE_SPACE;
}

/* A block may also have no distance at all, or a single one with a code of one bit. */
GF_INLINE bool gf_codes_are_usable(const gf_canonical *literals, const gf_canonical *distances)
{
    const uint32_t space = distances->end[GF_LONGEST_CODE];
    return gf_is_complete(literals) &&
           (gf_is_complete(distances) || (space < GF_CODE_SPACE && space == distances->end[1]));
}

GF_INLINE gf_codeword gf_find_codeword(const gf_canonical *code, uint32_t bits)
{
    const uint32_t top = gf_reverse_16(bits);
    uint32_t n = 1;
    for (int i = 1; i <= GF_LONGEST_CODE; i++)
        n += top >= code->end[i];
    gf_codeword found = {0, 0};
    if (n <= GF_LONGEST_CODE) {
        found.symbol = code->sorted[code->first[n] + ((top - code->end[n - 1]) >> (16 - n))];
        found.length = n;
    }
    return found;
}

/* Headers */

enum { GF_ZLIB_HEADER_BITS = 16, GF_ADLER_BYTES = 4, GF_LENGTH_TABLE = 1 << 7 };

/* The longest block header, and what a reader loads ahead. */
enum { GF_HEADER_WORDS = 80 };

typedef enum gf_block_kind { GF_STORED, GF_FIXED, GF_DYNAMIC, GF_INVALID_BLOCK } gf_block_kind;

typedef struct gf_block_header {
    gf_block_kind kind;
    bool final;
    uint32_t stored_bytes;
    int literals, distances; /* how many codes of each */
    uint8_t lengths[GF_LITERAL_CODES + GF_DISTANCE_CODES];
} gf_block_header;

/* Deflate, a window of up to 32 KiB, and no dictionary. */
GF_INLINE bool gf_is_zlib_header(const uint8_t *stream)
{
    return (stream[0] & 0x8F) == 8 && !(stream[1] & 0x20) && gf_load_be(stream, 2) % 31 == 0;
}

/* A dynamic header is left with the lengths of the code that its own lengths are written in. */
GF_INLINE void gf_begin_block_header(gf_block_header *h, gf_bit_reader *in)
{
    h->final = gf_take_bits(in, 1);
    h->kind = (gf_block_kind)gf_take_bits(in, 2);
    h->literals = GF_LITERAL_CODES;
    h->distances = GF_DISTANCE_CODES;
    if (h->kind == GF_STORED) {
        gf_skip_bits(in, -in->at % 8);
        h->stored_bytes = gf_take_bits(in, 16);
        if ((h->stored_bytes ^ gf_take_bits(in, 16)) != 0xFFFF)
            h->kind = GF_INVALID_BLOCK;
    } else if (h->kind == GF_DYNAMIC) {
        const uint8_t order[GF_LENGTH_CODES] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                11, 4,  12, 3, 13, 2, 14, 1, 15};
        h->literals = 257 + gf_take_bits(in, 5);
        h->distances = 1 + gf_take_bits(in, 5);
        const int given = 4 + gf_take_bits(in, 4);
        for (int i = 0; i < GF_LENGTH_CODES; i++)
            h->lengths[order[i]] = gf_take_bits(in, i < given ? 3 : 0);
        if (h->literals > GF_DEFLATE_SYMBOLS || h->distances > 30)
            h->kind = GF_INVALID_BLOCK;
    }
}

GF_INLINE uint8_t gf_fixed_length(int i)
{
    return i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < GF_LITERAL_CODES ? 8 : 5;
}

GF_INLINE uint32_t gf_length_entry(const gf_canonical *code, uint32_t index)
{
    const gf_codeword found = gf_find_codeword(code, index);
    return found.symbol << 8 | found.length;
}

/* The table has GF_LENGTH_TABLE such entries, of a complete code. */
GF_INLINE bool gf_read_code_lengths(gf_block_header *h, gf_bit_reader *in, const uint32_t *table)
{
    const int count = h->literals + h->distances;
    for (int i = 0; i < count;) {
        const uint32_t entry = table[in->bits % GF_LENGTH_TABLE], symbol = entry >> 8;
        gf_skip_bits(in, entry & 0xFF);
        if (symbol < 16) {
            h->lengths[i++] = symbol;
            continue;
        }
        const int end = i + (symbol == 18 ? 11 + gf_take_bits(in, 7) //
                                          : 3 + gf_take_bits(in, symbol - 14));
        if (end > count || (symbol == 16 && i == 0))
            return false;
        for (const uint8_t length = symbol == 16 ? h->lengths[i - 1] : 0; i < end; i++)
            h->lengths[i] = length;
    }
    return h->lengths[GF_END_OF_BLOCK] != 0;
}

/*
 * Look-up tables. Literals, lengths and distances have entries of one form, so that threads which
 * are at different kinds of symbol run the same instructions. Bits 0 to 4 are the length of the
 * code with its extra bits, and 5 to 9 without them. The top 19 plus the extra bits give a symbol.
 */

enum { GF_ENTRY_SHIFT = 13 };

/* A symbol is a distance, or one of these plus a number. */
enum {
    GF_LITERAL = 0xFF00,
    GF_LINK = 1 << 16, /* to an entry of a subtable */
    GF_STOP = 1 << 17,
    GF_LENGTH = -(1 << 18),
};

enum { GF_STOP_AT_END = GF_STOP, GF_STOP_INVALID };

/*
 * Two root tables, and subtables for longer codes. In a complete code, each subtable but the last
 * has no more entries than the next has symbols.
 */
enum {
    GF_LITERAL_ROOT = 10,
    GF_DISTANCE_ROOT = 8,
    GF_ROOT_ENTRIES = (1 << GF_LITERAL_ROOT) + (1 << GF_DISTANCE_ROOT),
    GF_TABLE_ENTRIES = GF_ROOT_ENTRIES + GF_LITERAL_CODES + GF_DISTANCE_CODES +
                       (1 << (GF_LONGEST_CODE - GF_LITERAL_ROOT)) +
                       (1 << (GF_LONGEST_CODE - GF_DISTANCE_ROOT)),
};

GF_INLINE uint32_t gf_root_bits(bool distance)
{
    return distance ? GF_DISTANCE_ROOT : GF_LITERAL_ROOT;
}

GF_INLINE uint32_t gf_root_index(bool distance, uint32_t bits)
{
    return distance ? (1 << GF_LITERAL_ROOT) + bits % (1 << GF_DISTANCE_ROOT)
                    : bits % (1 << GF_LITERAL_ROOT);
}

GF_INLINE uint32_t gf_entry(int symbol, uint32_t length, uint32_t extra)
{
    return (uint32_t)symbol << GF_ENTRY_SHIFT | length << 5 | (length + extra);
}

GF_INLINE int gf_entry_symbol(uint32_t entry, uint32_t bits)
{
    const int extra = (int)gf_funnel(bits & ~(UINT32_MAX << entry % 32), 0, entry >> 5);
    return ((int)entry >> GF_ENTRY_SHIFT) + extra;
}

GF_INLINE bool gf_is_link(uint32_t entry)
{
    return entry & GF_LINK << GF_ENTRY_SHIFT;
}

GF_INLINE uint32_t gf_entry_of(bool distance, gf_codeword word)
{
    const int s = (int)word.symbol, n = (int)word.length, i = s - (GF_END_OF_BLOCK + 1);
    if (n == 0 || s >= (distance ? 30 : GF_DEFLATE_SYMBOLS))
        return gf_entry(GF_STOP_INVALID, 0, 0);
    if (distance)
        return s < 2 ? gf_entry(1 + s, n, 0)
                     : gf_entry(1 + ((2 + s % 2) << (s / 2 - 1)), n, s / 2 - 1);
    if (s <= GF_END_OF_BLOCK)
        return gf_entry(s < GF_END_OF_BLOCK ? GF_LITERAL + s : (int)GF_STOP_AT_END, n, 0);
    if (i < 4 || s == GF_DEFLATE_SYMBOLS - 1)
        return gf_entry(GF_LENGTH + (i < 4 ? 3 + i : (int)GF_LONGEST_RUN), n, 0);
    return gf_entry(GF_LENGTH + 3 + ((4 + i % 4) << (i / 4 - 1)), n, i / 4 - 1);
}

/* For a link, the caller finds room for the subtable, and adds its index to the symbol. */
GF_INLINE uint32_t gf_root_entry(const gf_canonical *code, bool distance, uint32_t index)
{
    const uint32_t root = gf_root_bits(distance), bits = index % (1u << root);
    const gf_codeword word = gf_find_codeword(code, bits);
    if (word.length <= root)
        return gf_entry_of(distance, word);
    const uint32_t longest = gf_find_codeword(code, bits | UINT32_MAX << root).length;
    return gf_entry(GF_LINK, root, longest - root);
}

GF_INLINE uint32_t gf_subtable_entries(uint32_t link)
{
    return 1u << (link % 32 - (link >> 5) % 32);
}

/* Once the roots are there, enters the symbol of this rank, if its code is too long for them. */
GF_INLINE void gf_enter_long_code(uint32_t *table, const gf_canonical *code, bool distance,
                                  const uint8_t *lengths, uint32_t rank)
{
    const uint32_t root = gf_root_bits(distance);
    if (rank < code->first[root + 1] || rank >= code->first[GF_LONGEST_CODE + 1])
        return;
    const gf_codeword word = {code->sorted[rank], lengths[code->sorted[rank]]};
    const uint32_t n = word.length, entry = gf_entry_of(distance, word);
    const uint32_t bits = gf_reverse_16(code->end[n - 1] + ((rank - code->first[n]) << (16 - n)));
    const uint32_t link = table[gf_root_index(distance, bits)];
    for (uint32_t i = bits >> root; i < gf_subtable_entries(link); i += 1u << (n - root))
        table[gf_entry_symbol(link, i << root) - GF_LINK] = entry;
}

GF_INLINE uint32_t gf_read_entry(gf_bit_reader *in, const uint32_t *table, bool distance)
{
    const uint32_t bits = in->bits;
    uint32_t entry = table[gf_root_index(distance, bits)];
    /* It turns at most once. After an `if`, nvcc makes every symbol wait for a second look-up. */
    while (gf_is_link(entry))
        entry = table[gf_entry_symbol(entry, bits) - GF_LINK];
    gf_skip_bits(in, entry);
    return entry;
}

GF_INLINE int gf_read_symbol(gf_bit_reader *in, const uint32_t *table, bool distance)
{
    const uint32_t bits = in->bits;
    return gf_entry_symbol(gf_read_entry(in, table, distance), bits);
}

#endif
