/* Deflate with the search of matches.h. Each block of tokens gets its own Huffman codes. */
#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "io/png/huffman.h"
#include "io/png/kernels.h"

enum {
    HASH_BITS = 12,
    BLOCK_TOKENS = 28 << 10,
    SPAN = 32,
    PATIENCE = 24,
    RANK_OF_A_BYTE = 4 << 20
};

typedef struct short_token {
    uint16_t symbol, extra;
} short_token;

/* The fixed ones, then the last match's, then those of the hash tables. */
typedef struct candidates {
    ptrdiff_t offsets[GF_MATCH_CANDIDATES];
    uint32_t ranks[GF_MATCH_CANDIDATES]; /* of matches of no length */
} candidates;

enum { FIXED = 5, LAST = FIXED };

typedef struct search {
    uint16_t places[2 << HASH_BITS];
    short_token tokens[BLOCK_TOKENS + SPAN + 1];
    size_t at;
    int last; /* match's distance */
} search;

_Static_assert(sizeof(search) <= GF_DEFLATE_WORKSPACE, "the search fits");

/* How many of SPAN bytes are equal before the first that is not. */
GF_INLINE int count_equal(const uint8_t *a, const uint8_t *b)
{
    uint64_t equal = 0;
#if defined __AVX2__
    equal = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)a),
                                                             _mm256_loadu_si256((const void *)b)));
#elif defined __SSE2__
    for (int i = 0; i < SPAN; i += 16)
        equal |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)(a + i)),
                                                            _mm_loadu_si128((const void *)(b + i))))
                 << i;
#else
    for (int i = 0; i < SPAN && a[i] == b[i]; i++)
        equal |= 1ull << i;
#endif
    return __builtin_ctzll(~equal);
}

GF_INLINE int measure(const uint8_t *here, const uint8_t *there, int length, int longest)
{
    for (; length < longest; length += SPAN) {
        const int more = count_equal(here + length, there + length);
        if (more < SPAN)
            return GF_MIN(length + more, longest);
    }
    return longest;
}

/* What is out of reach gives way to the distance 1. */
GF_INLINE void set_candidate(candidates *c, int index, size_t distance, size_t at)
{
    const size_t beyond_one =
        (distance - 1) & -(size_t)(distance - 1 < GF_MIN(at, GF_DEFLATE_WINDOW));
    c->offsets[index] = ~(ptrdiff_t)beyond_one;
    c->ranks[index] = gf_match_rank(0, (int)beyond_one + 1);
}

/* Returns the place from which more of the fixed candidates are within reach. */
static size_t set_fixed_candidates(candidates *c, gf_match_steps steps, size_t at)
{
    size_t next = SIZE_MAX;
    for (int i = 0; i < FIXED; i++) {
        const size_t distance = gf_match_candidate(i, steps, 0, 0, 0);
        set_candidate(c, i, distance, at);
        next = distance > at ? GF_MIN(next, distance) : next;
    }
    return next;
}

static int find_period(const uint8_t *data, size_t size, gf_match_steps steps)
{
    int gains[GF_DITHER_SLANTS] = {0};
    for (int i = 0; i < GF_DITHER_PROBES && gf_probe_place(steps, size, i); i++) {
        const uint8_t *here = data + gf_probe_place(steps, size, i);
        const int known = GF_MAX(measure(here, here - steps.period, 0, GF_PROBE_BYTES),
                                 measure(here, here - steps.pixel, 0, GF_PROBE_BYTES));
        for (int slant = 0; known < GF_PROBE_BYTES && slant < GF_DITHER_SLANTS; slant++)
            gains[slant] +=
                measure(here, here - gf_slant_distance(steps, slant), 0, GF_PROBE_BYTES) - known;
    }
    return gf_best_period(steps, gains);
}

GF_INLINE uint64_t load_bytes(const uint8_t *at)
{
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return GF_HOST_IS_BIG ? __builtin_bswap64(bytes) : bytes;
}

GF_INLINE void look_up_candidates(candidates *c, uint16_t *places, const uint8_t *data, size_t at,
                                  gf_match_steps steps)
{
    const uint64_t bytes = load_bytes(data + at);
    for (int whole = 0; whole < 2; whole++) {
        uint16_t *place = &places[gf_match_slot(bytes, whole, steps, HASH_BITS)];
        set_candidate(c, LAST + 1 + whole, (uint16_t)(at - *place), at);
        *place = at;
    }
}

/* Compares each candidate's first span without a branch, which settles most searches. */
GF_INLINE uint32_t best_match(const candidates *c, const uint8_t *here, int longest)
{
    uint32_t best = 0, longer = 0;
#pragma GCC unroll 8
    for (int i = 0; i < GF_MATCH_CANDIDATES; i++) {
        const unsigned equal = count_equal(here, here + c->offsets[i]);
        best = GF_MAX(best, c->ranks[i] + equal * RANK_OF_A_BYTE);
        longer |= (equal & SPAN) << i;
    }
    longer /= SPAN;
    for (int length = SPAN - 1; longer && length < longest; longer &= longer - 1) {
        const int i = __builtin_ctz(longer);
        if (here[length] != here[length + c->offsets[i]])
            continue;
        length = measure(here, here + c->offsets[i], SPAN, longest);
        best = GF_MAX(best, c->ranks[i] + (uint32_t)length * RANK_OF_A_BYTE);
        length = gf_ranked_length(best);
    }
    return best;
}

GF_INLINE short_token *add(short_token *to, gf_token token)
{
    *to = (short_token){token.symbol, token.extra};
    return to + 1;
}

/* Through noise it only looks for eight equal bytes, and returns where it finds them or `end`. */
GF_INLINE size_t skim(uint16_t *places, const uint8_t *data, size_t at, size_t end,
                      gf_match_steps steps)
{
    for (; at < end; at++) {
        const uint64_t bytes = load_bytes(data + at);
        uint16_t *place = &places[gf_match_slot(bytes, true, steps, HASH_BITS)];
        const size_t distance = GF_MIN((uint16_t)(at - *place - 1) + 1u, at);
        if (load_bytes(data + at - distance) == bytes)
            break;
        *place = at;
    }
    return at;
}

/* Goes on until the block is full, and returns the number of its tokens. */
static int search_block(search *s, const uint8_t *data, size_t size, gf_match_steps steps)
{
    short_token *token = s->tokens, *const full = token + BLOCK_TOKENS;
    size_t at = s->at, settled = 0, misses = 0;
    if (at == 0)
        token = add(token, gf_plain_token(data[at++]));
    candidates c;
    set_candidate(&c, LAST, s->last, at);
    while (at < size && token < full) {
        if (at >= settled)
            settled = set_fixed_candidates(&c, steps, at);
        look_up_candidates(&c, s->places, data, at, steps);
        const int longest = (int)GF_MIN(size - at, GF_LONGEST_RUN);
        const uint32_t best = best_match(&c, data + at, longest);
        const int length = GF_MIN(gf_ranked_length(best), longest);
        if (length < GF_SHORTEST_MATCH) {
            const size_t end = ++misses < PATIENCE
                                   ? at + 1
                                   : skim(s->places, data, at + 1, GF_MIN(at + SPAN, size), steps);
            while (at < end)
                token = add(token, gf_plain_token(data[at++]));
            continue;
        }
        misses = 0;
        const int distance = gf_ranked_distance(best);
        /* The next copy of a glyph may not be entered where this one was. */
        for (int i = 1; i <= 2; i++) {
            const size_t inside = at + GF_MIN(i * steps.pixel, length - 1);
            s->places[gf_match_slot(load_bytes(data + inside), true, steps, HASH_BITS)] = inside;
        }
        c.offsets[LAST] = -distance;
        c.ranks[LAST] = best - (uint32_t)length * RANK_OF_A_BYTE;
        /* A flat area needs no more searches while it lasts. */
        do {
            token = add(add(token, gf_run_token(length)), gf_distance_token(distance));
            at += length;
        } while (length == GF_LONGEST_RUN && distance <= steps.pixel && token < full &&
                 size - at >= GF_LONGEST_RUN &&
                 measure(data + at, data + at - distance, 0, length) == length);
    }
    token = add(token, gf_plain_token(GF_END_OF_BLOCK));
    s->at = at;
    s->last = (int)-c.offsets[LAST];
    return (int)(token - s->tokens);
}

static void put_block(gf_bit_writer *writer, const short_token *tokens, int count)
{
    uint32_t counts[GF_ALL_SYMBOLS] = {0};
    uint16_t codes[GF_ALL_SYMBOLS];
    uint8_t lengths[GF_ALL_SYMBOLS], with_extra[GF_ALL_SYMBOLS];
    for (int i = 0; i < count; i++)
        counts[tokens[i].symbol]++;
    gf_huffman_code_matches(counts, lengths, codes);
    gf_put_block_header(writer, lengths, false);
    for (int symbol = 0; symbol < GF_ALL_SYMBOLS; symbol++)
        with_extra[symbol] = lengths[symbol] + gf_extra_bits(symbol);

    gf_bit_writer w = *writer;
    for (const short_token *t = tokens; t < tokens + count; t++)
        gf_put_bits(&w, codes[t->symbol] | t->extra << lengths[t->symbol], with_extra[t->symbol]);
    *writer = w;
}

uint8_t *GF_ISA_NAME(gf_match_deflate)(uint8_t *out, const uint8_t *data, size_t size,
                                       gf_match_steps steps, void *workspace)
{
    search *s = workspace;
    memset(s->places, 0, sizeof s->places);
    s->at = s->last = 0;
    steps.period = find_period(data, size, steps);
    gf_bit_writer writer = {.out = out};
    while (s->at < size)
        put_block(&writer, s->tokens, search_block(s, data, size, steps));
    return gf_end_on_byte(&writer);
}
