/* Huffman codes for a deflate block, and its header, for the CPU's deflater and the GPU's. */
#ifndef GF_IO_PNG_HUFFMAN_H
#define GF_IO_PNG_HUFFMAN_H

#include "io/png/deflate.h"

/*
 * The driver reserves a kernel's stack for every thread that the GPU can hold, which for these
 * arrays would be over a gigabyte. So there they are shared, and only one thread of a block calls.
 */
#ifdef __CUDA_ARCH__
#define GF_HUFFMAN_ARRAY __shared__
#else
#define GF_HUFFMAN_ARRAY
#endif

enum { GF_HUFFMAN_COUNT_BITS = 21, GF_HUFFMAN_SYMBOL_BITS = 9 };

/* By count, a digit at a time, since comparing keys mispredicts half of its branches. */
GF_INLINE void gf_huffman_sort(uint32_t *keys, int count)
{
    enum { DIGIT_BITS = 7, DIGITS = 1 << DIGIT_BITS };
    for (int shift = GF_HUFFMAN_SYMBOL_BITS; shift < GF_HUFFMAN_SYMBOL_BITS + GF_HUFFMAN_COUNT_BITS;
         shift += DIGIT_BITS) {
        GF_HUFFMAN_ARRAY uint32_t unsorted[GF_DEFLATE_SYMBOLS];
        GF_HUFFMAN_ARRAY int place[DIGITS + 1];
        memset(place, 0, sizeof place);
        for (int i = 0; i < count; i++) {
            unsorted[i] = keys[i];
            place[(keys[i] >> shift) % DIGITS + 1]++;
        }
        for (int digit = 1; digit < DIGITS; digit++)
            place[digit] += place[digit - 1];
        for (int i = 0; i < count; i++)
            keys[place[(unsorted[i] >> shift) % DIGITS]++] = unsorted[i];
    }
}

/* Builds Huffman's tree over sorted leaves, and counts those at each depth, up to the limit. */
GF_INLINE void gf_huffman_count_depths(const uint32_t *leaves, int count, int limit, int *at_depth)
{
    GF_HUFFMAN_ARRAY uint32_t weight[2 * GF_DEFLATE_SYMBOLS];
    GF_HUFFMAN_ARRAY uint16_t parent[2 * GF_DEFLATE_SYMBOLS], depth[2 * GF_DEFLATE_SYMBOLS];
    memset(weight, 0, sizeof weight);
    memset(parent, 0, sizeof parent);
    memset(depth, 0, sizeof depth);
    for (int i = 0; i < count; i++)
        weight[i] = leaves[i] >> GF_HUFFMAN_SYMBOL_BITS;

    /* Branches are made in order of weight, so the lightest node heads one of two queues. */
    const int root = 2 * count - 2;
    for (int leaf = 0, branch = count, made = count; made <= root; made++) {
        for (int side = 0; side < 2; side++) {
            const bool take_leaf =
                leaf < count && (branch == made || weight[leaf] <= weight[branch]);
            const int child = take_leaf ? leaf++ : branch++;
            weight[made] += weight[child];
            parent[child] = made;
        }
    }
    for (int node = root - 1; node >= 0; node--) {
        depth[node] = depth[parent[node]] + 1;
        at_depth[GF_MIN(depth[node], limit)] += node < count;
    }
}

/* Leaves raised to the limit overfill the code. Each round pairs one with a leaf moved down. */
GF_INLINE void gf_huffman_make_room(int *at_depth, int limit)
{
    int excess = -(1 << limit);
    for (int depth = 1; depth <= limit; depth++)
        excess += at_depth[depth] << (limit - depth);
    for (; excess > 0; excess--) {
        int depth = limit - 1;
        while (depth > 0 && at_depth[depth] == 0)
            depth--;
        at_depth[depth]--;
        at_depth[depth + 1] += 2;
        at_depth[limit]--;
    }
}

GF_INLINE uint16_t gf_huffman_reversed(unsigned code, int length)
{
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0F0F) << 4 | (code >> 4 & 0x0F0F);
    return (uint16_t)(code << 8 | code >> 8) >> (16 - length);
}

/*
 * Makes a complete code of at most `max_length` bits for the symbols that occur, of which there
 * must be two. Codes are reversed, as deflate stores them. Counts fit GF_HUFFMAN_COUNT_BITS.
 */
GF_INLINE void gf_huffman_code(const uint32_t *counts, int symbols, int max_length,
                               uint8_t *lengths, uint16_t *codes)
{
    GF_HUFFMAN_ARRAY uint32_t leaves[GF_DEFLATE_SYMBOLS];
    memset(leaves, 0, sizeof leaves);
    int used = 0;
    for (int symbol = 0; symbol < symbols; symbol++)
        if (counts[symbol])
            leaves[used++] = counts[symbol] << GF_HUFFMAN_SYMBOL_BITS | symbol;
    gf_huffman_sort(leaves, used);

    int at_depth[GF_LONGEST_CODE + 1] = {0};
    gf_huffman_count_depths(leaves, used, max_length, at_depth);
    gf_huffman_make_room(at_depth, max_length);

    unsigned next_code[GF_LONGEST_CODE + 1] = {0};
    memset(lengths, 0, symbols);
    for (int length = 1; length <= max_length; length++) {
        next_code[length] = (next_code[length - 1] + at_depth[length - 1]) << 1;
        for (int i = 0; i < at_depth[length]; i++)
            lengths[leaves[--used] % (1 << GF_HUFFMAN_SYMBOL_BITS)] = length;
    }
    for (int symbol = 0; symbol < symbols; symbol++)
        codes[symbol] = gf_huffman_reversed(next_code[lengths[symbol]]++, lengths[symbol]);
}

/* Two distances are taken to occur, since some inflaters accept only a complete code. */
GF_INLINE void gf_huffman_code_matches(const uint32_t counts[GF_ALL_SYMBOLS],
                                       uint8_t lengths[GF_ALL_SYMBOLS], uint16_t *codes)
{
    GF_HUFFMAN_ARRAY uint32_t distances[GF_DISTANCE_SYMBOLS];
    for (int i = 0; i < GF_DISTANCE_SYMBOLS; i++)
        distances[i] = GF_MAX(counts[GF_DEFLATE_SYMBOLS + i], (uint32_t)(i < 2));
    gf_huffman_code(counts, GF_DEFLATE_SYMBOLS, GF_LONGEST_CODE, lengths, codes);
    gf_huffman_code(distances, GF_DISTANCE_SYMBOLS, GF_LONGEST_CODE, lengths + GF_DEFLATE_SYMBOLS,
                    codes + GF_DEFLATE_SYMBOLS);
}

/* A header lists the code lengths in an alphabet of its own: 0 to 15, and three kinds of run. */
enum { GF_REPEAT = 16, GF_FEW_ZEROS, GF_MANY_ZEROS, GF_HEADER_SYMBOLS };

typedef struct gf_header_item {
    uint8_t symbol, extra, extra_bits, span;
} gf_header_item;

GF_INLINE gf_header_item gf_next_header_item(const uint8_t *lengths, int at, int end)
{
    uint8_t run = 1;
    while (at + run < end && lengths[at + run] == lengths[at] && run < 138)
        run++;
    const uint8_t repeats = GF_MIN(run, 6);
    const gf_header_item many_zeros = {GF_MANY_ZEROS, (uint8_t)(run - 11), 7, run},
                         few_zeros = {GF_FEW_ZEROS, (uint8_t)(run - 3), 3, run},
                         repeated = {GF_REPEAT, (uint8_t)(repeats - 3), 2, repeats},
                         single = {lengths[at], 0, 0, 1};
    if (run < 3)
        return single;
    if (lengths[at] == 0)
        return run >= 11 ? many_zeros : few_zeros;
    return at > 0 && lengths[at - 1] == lengths[at] ? repeated : single;
}

/* Starts a block. If it has only `runs`, `lengths` has no distances, and a 0 bit stands for 1. */
GF_INLINE void gf_put_block_header(gf_bit_writer *w, const uint8_t *lengths, bool runs)
{
    const uint8_t order[GF_HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                              11, 4,  12, 3, 13, 2, 14, 1, 15};
    /* Runs never use their second distance, but it makes the code complete. */
    const int symbols = runs ? GF_DEFLATE_SYMBOLS + 2 : GF_ALL_SYMBOLS;
    GF_HUFFMAN_ARRAY uint8_t all[GF_ALL_SYMBOLS];
    memcpy(all, lengths, GF_DEFLATE_SYMBOLS);
    for (int i = GF_DEFLATE_SYMBOLS; i < symbols; i++)
        all[i] = runs ? 1 : lengths[i];

    GF_HUFFMAN_ARRAY gf_header_item items[GF_ALL_SYMBOLS];
    uint32_t counts[GF_HEADER_SYMBOLS] = {0};
    int item_count = 0;
    for (int at = 0; at < symbols; at += items[item_count++].span) {
        items[item_count] = gf_next_header_item(all, at, symbols);
        counts[items[item_count].symbol]++;
    }
    uint8_t item_lengths[GF_HEADER_SYMBOLS];
    uint16_t item_codes[GF_HEADER_SYMBOLS];
    gf_huffman_code(counts, GF_HEADER_SYMBOLS, 7, item_lengths, item_codes);

    gf_put_bits(w, 2 << 1, 3); /* not final, with dynamic codes */
    gf_put_bits(w, GF_DEFLATE_SYMBOLS - 257, 5);
    gf_put_bits(w, symbols - GF_DEFLATE_SYMBOLS - 1, 5);
    gf_put_bits(w, GF_HEADER_SYMBOLS - 4, 4);
    for (int i = 0; i < GF_HEADER_SYMBOLS; i++)
        gf_put_bits(w, item_lengths[order[i]], 3);
    for (const gf_header_item *item = items; item < items + item_count; item++) {
        gf_add_bits(w, item_codes[item->symbol], item_lengths[item->symbol]);
        gf_put_bits(w, item->extra, item->extra_bits);
    }
}

#endif
