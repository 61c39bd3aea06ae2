/* The format is RFC 1951's. */
#include "io/png/inflate.h"

#include "io/bytes.h"

enum { STORED, FIXED, DYNAMIC };
enum { END_OF_BLOCK = 256, LITERAL_CODES = 288, DISTANCE_CODES = 32, LENGTH_CODES = 19 };
enum { USED_LITERAL_CODES = 286, USED_DISTANCE_CODES = 30, NO_SYMBOL = LITERAL_CODES };
enum { LONGEST_CODE = 15, LENGTH_BITS = 7, TOKEN_BITS = 11, DISTANCE_BITS = 9 };

GF_INLINE uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return GF_HOST_IS_BIG ? __builtin_bswap64(word) : word;
}

/* At least 57 bits. */
GF_INLINE uint64_t peek(const uint8_t *in, size_t bit)
{
    return load_word(in + bit / 8) >> bit % 8;
}

GF_INLINE unsigned low_bits(uint64_t word, unsigned count)
{
    return word & ((UINT64_C(1) << count) - 1);
}

GF_INLINE unsigned take(const uint8_t *in, size_t *bit, unsigned count)
{
    *bit += count;
    return low_bits(peek(in, *bit - count), count);
}

GF_INLINE unsigned reverse_16(unsigned x)
{
    x = (x & 0x5555) << 1 | (x >> 1 & 0x5555);
    x = (x & 0x3333) << 2 | (x >> 2 & 0x3333);
    x = (x & 0x0F0F) << 4 | (x >> 4 & 0x0F0F);
    return __builtin_bswap16(x);
}

/* A canonical Huffman code. Written from the top of 16 bits, its codes grow with their length. */
typedef struct code {
    unsigned end[LONGEST_CODE + 1];  /* of the codes of each length */
    unsigned rank[LONGEST_CODE + 2]; /* in `sorted`, of the first of each length */
    uint16_t sorted[LITERAL_CODES];
} code;

static void sort_code(code *c, const uint8_t *lengths, int count)
{
    unsigned next[LONGEST_CODE + 1] = {0};
    for (int i = 0; i < count; i++)
        next[lengths[i]]++;
    c->end[0] = c->rank[1] = 0;
    for (int n = 1; n <= LONGEST_CODE; n++) {
        c->end[n] = c->end[n - 1] + (next[n] << (16 - n));
        c->rank[n + 1] = c->rank[n] + next[n];
        next[n] = c->rank[n];
    }
    for (int i = 0; i < count; i++)
        if (lengths[i])
            c->sorted[next[lengths[i]]++] = i;
}

typedef struct match {
    unsigned symbol, bits;
} match;

/* Decodes without a table. */
static match search(const code *c, uint64_t word)
{
    const unsigned top = reverse_16(word & 0xFFFF);
    unsigned n = 1;
    for (int i = 1; i <= LONGEST_CODE; i++)
        n += top >= c->end[i];
    if (n > LONGEST_CODE)
        return (match){NO_SYMBOL, 0};
    return (match){c->sorted[c->rank[n] + ((top - c->end[n - 1]) >> (16 - n))], n};
}

/* The bits of the code that has this length and rank, in the stream's order. */
GF_INLINE unsigned code_at(const code *c, unsigned length, unsigned rank)
{
    return reverse_16(c->end[length - 1] + ((rank - c->rank[length]) << (16 - length)));
}

/* Negative if there are more codes than their lengths allow. */
static int unused_space(const uint8_t *lengths, int count)
{
    int space = 1 << LONGEST_CODE;
    for (int i = 0; i < count; i++)
        space -= lengths[i] ? 1 << (LONGEST_CODE - lengths[i]) : 0;
    return space;
}

/* Whether `count` lengths of 3 bits make a complete code. This rejects most false headers. */
GF_INLINE bool is_complete(uint64_t lengths, unsigned count)
{
#define SPACE(n) (128 >> (n)&127)
#define PAIRS(n)                                                                                   \
    SPACE(n), SPACE(n) + 64, SPACE(n) + 32, SPACE(n) + 16, SPACE(n) + 8, SPACE(n) + 4,             \
        SPACE(n) + 2, SPACE(n) + 1
    static const uint8_t pairs[64] = {PAIRS(0), PAIRS(1), PAIRS(2), PAIRS(3),
                                      PAIRS(4), PAIRS(5), PAIRS(6), PAIRS(7)};
    lengths &= (UINT64_C(1) << 3 * count) - 1;
    unsigned space = 0;
    for (int i = 0; i < LENGTH_CODES; i += 2)
        space += pairs[lengths >> 3 * i & 63];
    return space == 128;
}

static bool read_lengths(const code *c, const uint8_t *in, size_t *bit, uint8_t *lengths, int count)
{
    match table[1 << LENGTH_BITS] = {0};
    for (unsigned n = 1; n <= LENGTH_BITS; n++)
        for (unsigned rank = c->rank[n]; rank < c->rank[n + 1]; rank++)
            for (unsigned i = code_at(c, n, rank); i < 1 << LENGTH_BITS; i += 1 << n)
                table[i] = (match){c->sorted[rank], n};

    for (int i = 0; i < count;) {
        const match m = table[low_bits(peek(in, *bit), LENGTH_BITS)];
        if (!m.bits)
            return false;
        *bit += m.bits;
        if (m.symbol < 16) {
            lengths[i++] = m.symbol;
            continue;
        }
        const int run = m.symbol == 16   ? 3 + take(in, bit, 2)
                        : m.symbol == 17 ? 3 + take(in, bit, 3)
                                         : 11 + take(in, bit, 7);
        if (run > count - i || (m.symbol == 16 && i == 0))
            return false;
        memset(lengths + i, m.symbol == 16 ? lengths[i - 1] : 0, run);
        i += run;
    }
    return true;
}

/* A code may be incomplete, as it may for ISA-L, so that threads do not change a file's verdict. */
static bool read_dynamic_header(gf_inflater *z, const uint8_t *in)
{
    static const uint8_t order[LENGTH_CODES] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                11, 4,  12, 3, 13, 2, 14, 1, 15};
    const int literals = 257 + take(in, &z->bit, 5), distances = 1 + take(in, &z->bit, 5);
    const int count = 4 + take(in, &z->bit, 4);
    if (literals > USED_LITERAL_CODES || distances > USED_DISTANCE_CODES)
        return false;

    uint8_t lengths[sizeof z->lengths] = {0};
    for (int i = 0; i < count; i++)
        lengths[order[i]] = take(in, &z->bit, 3);
    if (unused_space(lengths, LENGTH_CODES) < 0)
        return false;
    code c;
    sort_code(&c, lengths, LENGTH_CODES);
    if (!read_lengths(&c, in, &z->bit, lengths, literals + distances))
        return false;
    memset(z->lengths, 0, sizeof z->lengths);
    memcpy(z->lengths, lengths, literals);
    memcpy(z->lengths + LITERAL_CODES, lengths + literals, distances);
    return lengths[END_OF_BLOCK] && unused_space(lengths, literals) >= 0 &&
           unused_space(lengths + literals, distances) >= 0;
}

static gf_inflate_phase read_header(gf_inflater *z, const uint8_t *in)
{
    z->final = take(in, &z->bit, 1);
    switch (take(in, &z->bit, 2)) {
    case STORED:
        z->bit = GF_ROUND_UP(z->bit, 8);
        z->stored = take(in, &z->bit, 16);
        return (z->stored ^ take(in, &z->bit, 16)) == 0xFFFF ? GF_IN_STORED_BLOCK
                                                             : GF_STREAM_INVALID;
    case FIXED:
        memset(z->lengths, 8, LITERAL_CODES);
        memset(z->lengths + 144, 9, 256 - 144);
        memset(z->lengths + 256, 7, 280 - 256);
        memset(z->lengths + LITERAL_CODES, 5, DISTANCE_CODES);
        return GF_IN_CODED_BLOCK;
    case DYNAMIC:
        return read_dynamic_header(z, in) ? GF_IN_CODED_BLOCK : GF_STREAM_INVALID;
    default:
        return GF_STREAM_INVALID;
    }
}

/* Encoders write complete codes, unless there is at most one distance. */
static bool is_likely_header(const uint8_t *in, size_t bit)
{
    gf_inflater z = {.bit = bit + 3};
    return read_dynamic_header(&z, in) && unused_space(z.lengths, LITERAL_CODES) == 0 &&
           unused_space(z.lengths + LITERAL_CODES, DISTANCE_CODES) % (1 << (LONGEST_CODE - 1)) == 0;
}

size_t GF_ISA_NAME(gf_find_block)(const uint8_t *in, size_t size)
{
    for (size_t byte = 0; byte < size; byte += 6) {
        /* The right three bits, and neither count of codes 30 or 31, at 48 positions at once. */
        const uint64_t w = load_word(in + byte), ones = w & w >> 1 & w >> 2 & w >> 3;
        uint64_t starts = ~w & ~w >> 1 & w >> 2 & ~ones >> 4 & ~ones >> 9 & 0xFFFFFFFFFFFF;
        for (; starts; starts &= starts - 1) {
            const size_t bit = 8 * byte + __builtin_ctzll(starts);
            if (is_complete(peek(in, bit + 17), 4 + low_bits(peek(in, bit + 13), 4)) &&
                is_likely_header(in, bit))
                return bit;
        }
    }
    return SIZE_MAX;
}

/* What the next bits hold: up to two literals, or up to one and the length of a match. */
typedef struct token {
    uint16_t literals[2];
    uint8_t bits; /* 0 if the table cannot tell */
    uint8_t count;
    uint16_t length;
} token;

/* A length or a distance: a base, plus the extra bits that follow its code. */
typedef struct range {
    uint16_t base;
    uint8_t code_bits, bits; /* without and with the extra ones; 0 if unknown or invalid */
} range;

typedef struct tables {
    token tokens[1 << TOKEN_BITS];
    range distances[1 << DISTANCE_BITS];
    code literal_code, distance_code;
} tables;

static range length_range(match m)
{
    const unsigned i = m.symbol - (END_OF_BLOCK + 1);
    if (m.symbol >= USED_LITERAL_CODES)
        return (range){0};
    if (i < 4 || m.symbol == USED_LITERAL_CODES - 1)
        return (range){i < 4 ? 3 + i : 258, m.bits, m.bits};
    return (range){3 + ((4 + i % 4) << (i / 4 - 1)), m.bits, m.bits + i / 4 - 1};
}

static range distance_range(match m)
{
    const unsigned i = m.symbol;
    if (i >= USED_DISTANCE_CODES)
        return (range){0};
    if (i < 2)
        return (range){1 + i, m.bits, m.bits};
    return (range){1 + ((2 + i % 2) << (i / 2 - 1)), m.bits, m.bits + i / 2 - 1};
}

GF_INLINE unsigned value_in(range r, uint64_t word)
{
    return r.base + (low_bits(word, r.bits) >> r.code_bits);
}

static void fill_tokens(token *tokens, unsigned first, token t)
{
    for (unsigned i = first; t.bits <= TOKEN_BITS && i < 1 << TOKEN_BITS; i += 1 << t.bits)
        tokens[i] = t;
}

static void add_tokens(token *tokens, unsigned first, match m)
{
    if (m.symbol < END_OF_BLOCK) {
        fill_tokens(tokens, first, (token){{m.symbol}, m.bits, 1, 0});
    } else if (m.symbol > END_OF_BLOCK && m.symbol < USED_LITERAL_CODES) {
        const range r = length_range(m);
        for (unsigned extra = 0; extra < 1U << (r.bits - r.code_bits); extra++)
            fill_tokens(tokens, first | extra << m.bits, (token){{0}, r.bits, 0, r.base + extra});
    }
}

/* Going down, the entry for the bits after a literal has not yet been joined to another. */
static void join_tokens(token *tokens)
{
    for (int i = (1 << TOKEN_BITS) - 1; i >= 0; i--) {
        token *t = &tokens[i];
        const token next = tokens[i >> t->bits];
        if (t->count && next.bits && t->bits + next.bits <= TOKEN_BITS) {
            t->literals[1] = next.literals[0];
            t->bits += next.bits;
            t->count += next.count;
            t->length = next.length;
        }
    }
}

static void build_tables(tables *t, const uint8_t *lengths)
{
    memset(t, 0, sizeof *t);
    code *c = &t->literal_code;
    sort_code(c, lengths, LITERAL_CODES);
    for (unsigned n = 1; n <= TOKEN_BITS; n++)
        for (unsigned rank = c->rank[n]; rank < c->rank[n + 1]; rank++)
            add_tokens(t->tokens, code_at(c, n, rank), (match){c->sorted[rank], n});
    join_tokens(t->tokens);

    c = &t->distance_code;
    sort_code(c, lengths + LITERAL_CODES, DISTANCE_CODES);
    for (unsigned n = 1; n <= DISTANCE_BITS; n++) {
        for (unsigned rank = c->rank[n]; rank < c->rank[n + 1]; rank++) {
            const range r = distance_range((match){c->sorted[rank], n});
            for (unsigned i = code_at(c, n, rank); i < 1 << DISTANCE_BITS; i += 1 << n)
                t->distances[i] = r;
        }
    }
}

/* Bits held in a register, so that no load from the input lies between two table look-ups. */
typedef struct bit_reader {
    const uint8_t *next;
    uint64_t word;
    unsigned count;
} bit_reader;

/* To 56 bits or more; a match takes at most 48. */
GF_INLINE void refill(bit_reader *r)
{
    r->word |= load_word(r->next) << r->count;
    r->next += (63 - r->count) / 8;
    r->count |= 56;
}

GF_INLINE void drop(bit_reader *r, unsigned count)
{
    r->word >>= count;
    r->count -= count;
}

GF_INLINE uint16_t *copy_match(uint16_t *out, size_t distance, size_t length)
{
    enum { STEP = 8 };
    const uint16_t *from = out - distance;
    uint16_t *const end = out + length;
    /* A short pattern doubles until it fills a vector. */
    for (; distance < STEP; distance *= 2) {
        memmove(out, from, STEP * sizeof *out);
        if ((out += distance) >= end)
            return end;
    }
    do {
        memcpy(out, from, STEP * sizeof *out);
        memcpy(out + STEP, from + STEP, STEP * sizeof *out);
        from += 2 * STEP;
        out += 2 * STEP;
    } while (out < end);
    return end;
}

static gf_inflate_phase after_block(const gf_inflater *z)
{
    return z->final ? GF_STREAM_ENDED : GF_BETWEEN_BLOCKS;
}

/* The token for a long code. At the block's end or an invalid code, it is empty. */
static token rare_token(gf_inflater *z, const code *c, uint64_t word)
{
    const match m = search(c, word);
    if (m.symbol < END_OF_BLOCK)
        return (token){{m.symbol}, m.bits, 1, 0};
    if (m.symbol == END_OF_BLOCK || m.symbol >= USED_LITERAL_CODES) {
        z->phase = m.symbol == END_OF_BLOCK ? after_block(z) : GF_STREAM_INVALID;
        return (token){.bits = m.bits};
    }
    const range r = length_range(m);
    return (token){{0}, r.bits, 0, value_in(r, word)};
}

static uint16_t *inflate_coded(gf_inflater *z, const uint8_t *in, size_t last_bit, uint16_t *out,
                               const uint16_t *full)
{
    tables t;
    build_tables(&t, z->lengths);
    const uint8_t *const spent = in + last_bit / 8 + 2 * sizeof(uint64_t);
    bit_reader r = {.next = in + z->bit / 8};
    refill(&r);
    drop(&r, z->bit % 8);
    while (out < full && r.next < spent) {
        /* The word is whole after a refill, so a match leaves enough of it for this. */
        const token *next = &t.tokens[low_bits(r.word, TOKEN_BITS)];
        refill(&r);
        token rare;
        if (__builtin_expect(!next->bits, 0)) {
            rare = rare_token(z, &t.literal_code, r.word);
            next = &rare;
            if (z->phase != GF_IN_CODED_BLOCK) {
                drop(&r, rare.bits);
                break;
            }
        }
        const size_t length = next->length;
        drop(&r, next->bits);
        memcpy(out, next->literals, sizeof next->literals);
        out += next->count;
        if (!length)
            continue;

        range distance = t.distances[low_bits(r.word, DISTANCE_BITS)];
        if (__builtin_expect(!distance.bits, 0) &&
            !(distance = distance_range(search(&t.distance_code, r.word))).bits) {
            z->phase = GF_STREAM_INVALID;
            break;
        }
        out = copy_match(out, value_in(distance, r.word), length);
        drop(&r, distance.bits);
    }
    z->bit = 8 * (r.next - in) - r.count;
    return out;
}

static uint16_t *inflate_stored(gf_inflater *z, const uint8_t *in, size_t last_bit,
                                uint16_t *restrict out, const uint16_t *full)
{
    const size_t possible = GF_MIN((size_t)(full - out), (last_bit - z->bit) / 8 + 1);
    const size_t count = GF_MIN(z->stored, possible);
    in += z->bit / 8;
    for (size_t i = 0; i < count; i++)
        out[i] = in[i];
    z->bit += 8 * count;
    if ((z->stored -= count) == 0)
        z->phase = after_block(z);
    return out + count;
}

size_t GF_ISA_NAME(gf_inflate)(gf_inflater *z, const uint8_t *in, uint16_t *out,
                               gf_inflate_bounds bounds)
{
    const uint16_t *const start = out, *const full = out + bounds.symbols;
    while (z->phase < GF_STREAM_ENDED && z->bit <= bounds.last_bit && out < full) {
        if (z->phase == GF_IN_CODED_BLOCK)
            out = inflate_coded(z, in, bounds.last_bit, out, full);
        else if (z->phase == GF_IN_STORED_BLOCK)
            out = inflate_stored(z, in, bounds.last_bit, out, full);
        else if (z->bit >= bounds.handover && gf_is_findable(peek(in, z->bit)))
            break;
        else
            z->phase = read_header(z, in);
    }
    return out - start;
}

void GF_ISA_NAME(gf_resolve)(uint8_t *restrict out, const uint16_t *symbols, size_t count,
                             const uint8_t bytes[static GF_SYMBOL_KINDS])
{
    enum { GROUP = 64 };
    for (; count >= GROUP; count -= GROUP, symbols += GROUP, out += GROUP) {
        uint16_t any = 0;
        for (int i = 0; i < GROUP; i++) {
            out[i] = (uint8_t)symbols[i];
            any |= symbols[i];
        }
        if (any < 256)
            continue;
#pragma GCC unroll 8
        for (int i = 0; i < GROUP; i++)
            ((volatile uint8_t *)out)[i] = bytes[symbols[i]]; /* vectors only slow this down */
    }
    for (size_t i = 0; i < count; i++)
        out[i] = bytes[symbols[i]];
}
