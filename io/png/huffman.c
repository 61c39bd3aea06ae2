#include "io/png/huffman.h"

#include <stdbool.h>

enum { SYMBOL_BITS = 9, SYMBOL_MASK = (1 << SYMBOL_BITS) - 1, MAX_LENGTH = 15 };

/* By count, a digit at a time, since comparing keys mispredicts half of its branches. */
static void sort(uint32_t *keys, int count)
{
    enum { DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS };
    for (int shift = SYMBOL_BITS; shift < SYMBOL_BITS + GF_HUFFMAN_COUNT_BITS;
         shift += DIGIT_BITS) {
        uint32_t unsorted[GF_DEFLATE_SYMBOLS];
        int place[DIGITS + 1] = {0};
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
static void count_depths(const uint32_t *leaves, int count, int limit, int *at_depth)
{
    uint32_t weight[2 * GF_DEFLATE_SYMBOLS] = {0};
    uint16_t parent[2 * GF_DEFLATE_SYMBOLS] = {0}, depth[2 * GF_DEFLATE_SYMBOLS] = {0};
    for (int i = 0; i < count; i++)
        weight[i] = leaves[i] >> SYMBOL_BITS;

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

/* Leaves raised to the limit overfill the code. Each round pairs one with a leaf that moves down.
 */
static void make_room(int *at_depth, int limit)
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

static uint16_t reversed(unsigned code, int length)
{
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0F0F) << 4 | (code >> 4 & 0x0F0F);
    return __builtin_bswap16(code) >> (16 - length);
}

void gf_huffman_code(const uint32_t *counts, int symbols, int max_length, uint8_t *lengths,
                     uint16_t *codes)
{
    uint32_t leaves[GF_DEFLATE_SYMBOLS] = {0};
    int used = 0;
    for (int symbol = 0; symbol < symbols; symbol++)
        if (counts[symbol])
            leaves[used++] = counts[symbol] << SYMBOL_BITS | symbol;
    sort(leaves, used);

    int at_depth[MAX_LENGTH + 1] = {0};
    count_depths(leaves, used, max_length, at_depth);
    make_room(at_depth, max_length);

    unsigned next_code[MAX_LENGTH + 1] = {0};
    memset(lengths, 0, symbols);
    for (int length = 1; length <= max_length; length++) {
        next_code[length] = (next_code[length - 1] + at_depth[length - 1]) << 1;
        for (int i = 0; i < at_depth[length]; i++)
            lengths[leaves[--used] & SYMBOL_MASK] = length;
    }
    for (int symbol = 0; symbol < symbols; symbol++)
        codes[symbol] = reversed(next_code[lengths[symbol]]++, lengths[symbol]);
}

/* A header lists the code lengths in an alphabet of its own: 0 to 15, and three kinds of run. */
enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS, HEADER_SYMBOLS, DISTANCE_CODES = 2 };

typedef struct header_item {
    uint8_t symbol, extra, extra_bits, span;
} header_item;

static header_item next_item(const uint8_t *lengths, int at, int end)
{
    int run = 1;
    while (at + run < end && lengths[at + run] == lengths[at] && run < 138)
        run++;
    if (lengths[at] == 0 && run >= 11)
        return (header_item){MANY_ZEROS, run - 11, 7, run};
    if (lengths[at] == 0 && run >= 3)
        return (header_item){FEW_ZEROS, run - 3, 3, run};
    if (at > 0 && lengths[at - 1] == lengths[at] && run >= 3)
        return (header_item){REPEAT, GF_MIN(run, 6) - 3, 2, GF_MIN(run, 6)};
    return (header_item){lengths[at], 0, 0, 1};
}

void gf_put_block_header(gf_bit_writer *w, const uint8_t lengths[static GF_DEFLATE_SYMBOLS])
{
    static const uint8_t order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    /* A second distance is never used, but makes a complete code, which every inflater accepts. */
    uint8_t all[GF_DEFLATE_SYMBOLS + DISTANCE_CODES] = {[GF_DEFLATE_SYMBOLS] = 1, 1};
    memcpy(all, lengths, GF_DEFLATE_SYMBOLS);

    header_item items[GF_COUNT(all)];
    uint32_t counts[HEADER_SYMBOLS] = {0};
    int item_count = 0;
    for (int at = 0; at < GF_COUNT(all); at += items[item_count++].span) {
        items[item_count] = next_item(all, at, GF_COUNT(all));
        counts[items[item_count].symbol]++;
    }
    uint8_t item_lengths[HEADER_SYMBOLS];
    uint16_t item_codes[HEADER_SYMBOLS];
    gf_huffman_code(counts, HEADER_SYMBOLS, 7, item_lengths, item_codes);

    gf_put_bits(w, 2 << 1, 3); /* not final, with dynamic codes */
    gf_put_bits(w, GF_DEFLATE_SYMBOLS - 257, 5);
    gf_put_bits(w, DISTANCE_CODES - 1, 5);
    gf_put_bits(w, HEADER_SYMBOLS - 4, 4);
    for (int i = 0; i < HEADER_SYMBOLS; i++)
        gf_put_bits(w, item_lengths[order[i]], 3);
    for (const header_item *item = items; item < items + item_count; item++) {
        gf_add_bits(w, item_codes[item->symbol], item_lengths[item->symbol]);
        gf_put_bits(w, item->extra, item->extra_bits);
    }
}
