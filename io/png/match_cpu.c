/* Deflate with the search of matches.h. Each block of tokens gets its own Huffman codes. */
#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "io/png/huffman.h"
#include "io/png/kernels.h"

enum { HASH_BITS = 12, BLOCK_TOKENS = 28 << 10, SPAN = 32, RANK_OF_A_BYTE = 4 << 20 };

typedef struct short_token {
    uint16_t symbol, extra;
} short_token;

/* The fixed ones, then the last match's, then those of the hash tables. */
typedef struct candidates {
    ptrdiff_t offsets[GF_MATCH_CANDIDATES];
    uint32_t ranks[GF_MATCH_CANDIDATES];
} candidates;

enum { FIXED = 5, LAST = FIXED };

typedef struct search {
    uint16_t places[2 << HASH_BITS];
    short_token tokens[BLOCK_TOKENS + 2];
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
    for (int more = SPAN; more == SPAN && length < longest; length += more)
        more = count_equal(here + length, there + length);
    return GF_MIN(length, longest);
}

/* The rank of a match of no length there. What is out of reach gives way to the distance 1. */
GF_INLINE uint32_t candidate_at(unsigned distance, size_t at)
{
    const unsigned beyond_one = (distance - 1) & -(distance - 1 < GF_MIN(at, GF_DEFLATE_WINDOW));
    return gf_match_rank(0, (int)beyond_one + 1);
}

GF_INLINE void set_candidate(candidates *c, int index, uint32_t rank)
{
    c->ranks[index] = rank;
    c->offsets[index] = -gf_ranked_distance(rank);
}

/* Returns the place from which more of the fixed candidates are within reach. */
static size_t set_fixed_candidates(candidates *c, gf_match_steps steps, size_t at)
{
    size_t next = SIZE_MAX;
    for (int i = 0; i < FIXED; i++) {
        const size_t distance = gf_match_candidate(i, steps, 0, 0, 0);
        set_candidate(c, i, candidate_at(distance, at));
        next = distance > at ? GF_MIN(next, distance) : next;
    }
    return next;
}

GF_INLINE void look_up_candidates(candidates *c, uint16_t *places, const uint8_t *data, size_t at,
                                  gf_match_steps steps)
{
    uint64_t bytes;
    memcpy(&bytes, data + at, sizeof bytes);
    bytes = GF_HOST_IS_BIG ? __builtin_bswap64(bytes) : bytes;
    for (int whole = 0; whole < 2; whole++) {
        uint16_t *place = &places[gf_match_slot(bytes, whole, steps, HASH_BITS)];
        set_candidate(c, LAST + 1 + whole, candidate_at((uint16_t)(at - *place), at));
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

/* Goes on until the block is full, and returns the number of its tokens. */
static int search_block(search *s, const uint8_t *data, size_t size, gf_match_steps steps)
{
    short_token *token = s->tokens, *const full = token + BLOCK_TOKENS;
    size_t at = s->at, settled = 0;
    if (at == 0)
        token = add(token, gf_plain_token(data[at++]));
    candidates c;
    set_candidate(&c, LAST, candidate_at(s->last, at));
    while (at < size && token < full) {
        if (at >= settled)
            settled = set_fixed_candidates(&c, steps, at);
        look_up_candidates(&c, s->places, data, at, steps);
        const int longest = (int)GF_MIN(size - at, GF_LONGEST_RUN);
        const uint32_t best = best_match(&c, data + at, longest);
        const int length = GF_MIN(gf_ranked_length(best), longest);
        if (length < GF_SHORTEST_MATCH) {
            token = add(token, gf_plain_token(data[at++]));
            continue;
        }
        const int distance = gf_ranked_distance(best);
        set_candidate(&c, LAST, best - (uint32_t)length * RANK_OF_A_BYTE);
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
    gf_bit_writer writer = {.out = out};
    while (s->at < size)
        put_block(&writer, s->tokens, search_block(s, data, size, steps));
    return gf_end_on_byte(&writer);
}
