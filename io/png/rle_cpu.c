/*
 * Deflate for filtered rows. In those, a search for matches finds little but runs of one byte, and
 * takes most of a general compressor's time. So this looks only for runs, 64 bytes at a time, and
 * gives each block its own Huffman code.
 *
 * Bytes first become tokens: deflate's literals and lengths, and after each length one token for
 * its extra bits and distance. Counting and writing tokens then needs no branches.
 */
#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "io/png/huffman.h"
#include "io/png/kernels.h"

enum {
    WINDOW = 64,
    BLOCK_TOKENS = 64 << 10,
    MAX_CODE_LENGTH = 14, /* so that four fit between flushes */
    /* The token PLAIN_BITS + 2^n + v is the n bits of v. */
    PLAIN_BITS = GF_DEFLATE_SYMBOLS,
    TOKEN_KINDS = PLAIN_BITS + 128,
};

_Static_assert((BLOCK_TOKENS + 4 * WINDOW) * sizeof(uint16_t) <= GF_DEFLATE_WORKSPACE,
               "tokens fit");

/* Bit i says whether byte i equals the one before it. */
GF_INLINE uint64_t find_repeats(const uint8_t *bytes)
{
    uint64_t mask = 0;
#if defined __AVX2__
    for (int i = 0; i < WINDOW; i += 32) {
        const __m256i equal = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(bytes + i)),
                                                _mm256_loadu_si256((const void *)(bytes + i - 1)));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << i;
    }
#elif defined __SSE2__
    for (int i = 0; i < WINDOW; i += 16) {
        const __m128i equal = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(bytes + i)),
                                             _mm_loadu_si128((const void *)(bytes + i - 1)));
        mask |= (uint64_t)_mm_movemask_epi8(equal) << i;
    }
#else
    for (int i = 0; i < WINDOW; i++)
        mask |= (uint64_t)(bytes[i] == bytes[i - 1]) << i;
#endif
    return mask;
}

/* Copies a whole window, which is quicker than counting, and keeps `count` of it. */
GF_INLINE uint16_t *add_literals(uint16_t *restrict tokens, const uint8_t *restrict bytes,
                                 int count)
{
    for (int i = 0; i < WINDOW; i++)
        tokens[i] = bytes[i];
    return tokens + count;
}

GF_INLINE uint16_t *add_run(uint16_t *tokens, int length)
{
    const gf_token run = gf_run_token(length);
    tokens[0] = run.symbol;
    tokens[1] =
        PLAIN_BITS + (length == GF_LONGEST_RUN ? 2 : 2 << gf_run_extra_bits(length)) + run.extra;
    return tokens + 2;
}

static int measure_run(const uint8_t *start, const uint8_t *end)
{
    const int limit = (int)GF_MIN(end - start, GF_LONGEST_RUN);
    for (int length = 0; length < limit; length += WINDOW) {
        const uint64_t changes = ~find_repeats(start + length);
        if (changes)
            return GF_MIN(length + __builtin_ctzll(changes), limit);
    }
    return limit;
}

/* Takes about a window's bytes from `*position`. */
GF_INLINE uint16_t *tokenize_window(uint16_t *tokens, const uint8_t **position, const uint8_t *end)
{
    const uint8_t *bytes = *position;
    const bool last = end - bytes < WINDOW;
    uint64_t starts = find_repeats(bytes) & (last ? (1ull << (end - bytes)) - 1 : UINT64_MAX);
    for (int i = 1; i < GF_SHORTEST_RUN; i++)
        starts &= starts >> 1;

    /* A run of n repeats is now n - GF_SHORTEST_RUN + 1 set bits; the last bytes are undecided. */
    const int decided = last ? (int)(end - bytes) : WINDOW - GF_SHORTEST_RUN + 1;
    int done = 0;
    while (starts) {
        const int first = __builtin_ctzll(starts);
        const uint64_t carried = starts + (starts & -starts);
        tokens = add_literals(tokens, bytes + done, first - done);
        done = __builtin_ctzll(carried) + GF_SHORTEST_RUN - 1;
        if (done == WINDOW)
            done = first + measure_run(bytes + first, end);
        tokens = add_run(tokens, done - first);
        starts &= carried;
    }
    *position = bytes + GF_MAX(done, decided);
    return done < decided ? add_literals(tokens, bytes + done, decided - done) : tokens;
}

/* Four tallies, because neighbouring tokens are often equal and would wait for one counter. */
static void count_symbols(const uint16_t *tokens, size_t count, uint32_t *counts)
{
    uint32_t tallies[4][TOKEN_KINDS] = {0};
    for (size_t i = 0; i < count; i += 4)
        for (int j = 0; j < 4; j++)
            tallies[j][tokens[i + j]]++;
    for (int symbol = 0; symbol < GF_DEFLATE_SYMBOLS; symbol++)
        counts[symbol] =
            tallies[0][symbol] + tallies[1][symbol] + tallies[2][symbol] + tallies[3][symbol];
}

typedef struct codebook {
    uint16_t codes[TOKEN_KINDS];
    uint8_t lengths[TOKEN_KINDS];
} codebook;

static void put_block(gf_bit_writer *writer, codebook *book, const uint16_t *tokens, size_t count)
{
    uint32_t counts[GF_DEFLATE_SYMBOLS];
    count_symbols(tokens, count, counts);
    gf_huffman_code(counts, GF_DEFLATE_SYMBOLS, MAX_CODE_LENGTH, book->lengths, book->codes);
    gf_put_block_header(writer, book->lengths, true);

    gf_bit_writer w = *writer; /* a copy that no store can alias stays in registers */
    for (const uint16_t *token = tokens; token < tokens + count; token += 4) {
        for (int j = 0; j < 4; j++)
            gf_add_bits(&w, book->codes[token[j]], book->lengths[token[j]]);
        gf_flush_bits(&w);
    }
    *writer = w;
}

uint8_t *GF_ISA_NAME(gf_rle_deflate)(uint8_t *out, const uint8_t *data, size_t size,
                                     void *workspace)
{
    codebook book;
    for (int marked = 1; PLAIN_BITS + marked < TOKEN_KINDS; marked++) {
        const int length = 31 - __builtin_clz(marked);
        book.lengths[PLAIN_BITS + marked] = length;
        book.codes[PLAIN_BITS + marked] = marked - (1 << length);
    }

    gf_bit_writer writer = {.out = out};
    uint16_t *const tokens = workspace;
    for (const uint8_t *next = data, *end = data + size; next < end;) {
        uint16_t *token = tokens;
        if (next == data) /* it has none before it to repeat */
            *token++ = *next++;
        while (next < end && token < tokens + BLOCK_TOKENS)
            token = tokenize_window(token, &next, end);
        *token++ = GF_END_OF_BLOCK;
        while ((token - tokens) % 4)
            *token++ = PLAIN_BITS + 1;
        put_block(&writer, &book, tokens, token - tokens);
    }
    return gf_end_on_byte(&writer);
}
