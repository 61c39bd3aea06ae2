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

typedef struct search {
    uint16_t places[2 << HASH_BITS];
    short_token tokens[BLOCK_TOKENS + 2];
    size_t at;
    int last; /* distance */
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

GF_INLINE int measure(const uint8_t *here, int distance, int length, int longest)
{
    for (int more = SPAN; more == SPAN && length < longest; length += more)
        more = count_equal(here + length, here + length - distance);
    return GF_MIN(length, longest);
}

/* Compares each candidate's first span without a branch, which settles most searches. */
GF_INLINE uint32_t best_match(const uint8_t *here, int longest, const int *distances)
{
    uint32_t best = 0, longer = 0;
#pragma GCC unroll 8
    for (int i = 0; i < GF_MATCH_CANDIDATES; i++) {
        const unsigned equal = count_equal(here, here - distances[i]);
        const uint32_t rank = gf_match_rank(0, distances[i]) + equal * RANK_OF_A_BYTE;
        best = GF_MAX(best, rank);
        longer |= equal / SPAN << i;
    }
    for (int length = SPAN - 1; longer && length < longest; longer &= longer - 1) {
        const int distance = distances[__builtin_ctz(longer)];
        if (here[length] != here[length - distance])
            continue;
        const uint32_t rank = gf_match_rank(measure(here, distance, SPAN, longest), distance);
        best = GF_MAX(best, rank);
        length = gf_ranked_length(best);
    }
    return best;
}

/* A candidate that is out of reach gives way to the distance 1. `at` is above 0. */
GF_INLINE uint32_t search_at(search *s, const uint8_t *data, size_t at, int longest,
                             gf_match_steps steps, int last)
{
    uint64_t bytes;
    memcpy(&bytes, data + at, sizeof bytes);
    bytes = GF_HOST_IS_BIG ? __builtin_bswap64(bytes) : bytes;
    uint16_t *colour = &s->places[gf_match_slot(bytes, false, steps, HASH_BITS)];
    uint16_t *whole = &s->places[gf_match_slot(bytes, true, steps, HASH_BITS)];
    const unsigned reach = GF_MIN(at, GF_DEFLATE_WINDOW);
    int distances[GF_MATCH_CANDIDATES];
#pragma GCC unroll 8
    for (int i = 0; i < GF_MATCH_CANDIDATES; i++) {
        const unsigned beyond_one =
            gf_match_candidate(i, steps, last, at - *colour, at - *whole) - 1;
        distances[i] = 1 + (beyond_one & -(beyond_one < reach));
    }
    *colour = *whole = at;
    return best_match(data + at, longest, distances);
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
    size_t at = s->at;
    int last = s->last;
    if (at == 0)
        token = add(token, gf_plain_token(data[at++]));
    while (at < size && token < full) {
        const int longest = (int)GF_MIN(size - at, GF_LONGEST_RUN);
        const uint32_t best = search_at(s, data, at, longest, steps, last);
        const int length = GF_MIN(gf_ranked_length(best), longest);
        if (length < GF_SHORTEST_MATCH) {
            token = add(token, gf_plain_token(data[at++]));
            continue;
        }
        last = gf_ranked_distance(best);
        /* A flat area needs no more searches while it lasts. */
        do {
            token = add(add(token, gf_run_token(length)), gf_distance_token(last));
            at += length;
        } while (length == GF_LONGEST_RUN && last <= steps.pixel && token < full &&
                 size - at >= GF_LONGEST_RUN && measure(data + at, last, 0, length) == length);
    }
    token = add(token, gf_plain_token(GF_END_OF_BLOCK));
    s->at = at;
    s->last = last;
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
