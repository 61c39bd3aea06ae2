/*
 * Reads through a JPEG's data without storing it, a subsequence of it on each of a GPU's threads.
 *
 * Where a subsequence's first block starts is not known. But a Huffman decoder that starts anywhere
 * soon falls into step, so each thread starts early. Its result says where it believes the
 * subsequence starts, and io/jpeg/gpu/validate.c uses only those that join up.
 */
#ifndef GF_IO_JPEG_GPU_SYNC_H
#define GF_IO_JPEG_GPU_SYNC_H

#include "io/bytes.h"
#include "io/gpu/steps.h"
#include "io/jpeg/symbols.h"

GF_BEGIN_C

/*
 * The squares of a block's coefficients add up to those of its samples, so a picture's come to at
 * most 1024^2 and some rounding. Below 2048^2 nothing overflows the 16 bits in which vectorised
 * transforms work; above, each goes wrong in its own way. These two limits keep within that.
 */
enum { GF_JPEG_MAX_DC = 1200, GF_JPEG_MAX_AC_ENERGY = 1600 * 1600 };

enum { GF_SYNC_SLACK = 256 }; /* bytes after the data: more than a block can take */

/* Of each pair, the first serves luma and the second chroma. */
typedef struct gf_huffman_tables {
    gf_jpeg_table dc[2], ac[2];
    uint16_t steps[3][64]; /* of quantisation, in zigzag order */
    uint8_t zigzag[64];
    int lumas, unit_blocks; /* of a unit */
    int lumas_across, units_across;
} gf_huffman_tables;

/* In bits of data that has no escapes. */
typedef struct gf_subsequence {
    uint32_t overlap_start, begin, end;
    uint32_t blocks; /* of the restart interval if this is its last subsequence, or else 0 */
} gf_subsequence;

/* Between two blocks. */
typedef struct gf_scan_position {
    uint32_t bit, slot; /* the next block's place in its unit */
} gf_scan_position;

/* How a component's mean moves from its value at the start, in steps. */
typedef struct gf_dc_range {
    int sum, low, high;
} gf_dc_range;

typedef struct gf_sync_result {
    gf_scan_position start, stop;
    gf_dc_range dc[3];
    uint32_t blocks;
    uint32_t flawed;
    uint32_t padding;
} gf_sync_result;

/* The step's input starts with the tables, and its output is a row of results. */
typedef struct gf_sync_args {
    size_t subsequences_offset, data_offset;
    int count;
} gf_sync_args;

extern const gf_kernels gf_huffman_sync;
gf_kernel gf_huffman_sync_cuda;

/* 0 for Y, 1 for Cb and 2 for Cr. */
GF_INLINE int gf_component_of_slot(const gf_huffman_tables *t, int slot)
{
    return GF_MAX(slot - t->lumas + 1, 0);
}

/* At least 33 bits from bit `at` on. The data is aligned to four bytes. */
GF_INLINE uint64_t gf_bits_at(const uint8_t *data, uint32_t at)
{
    uint32_t words[2];
    for (int i = 0; i < 2; i++) {
        const uint32_t stored = ((const uint32_t *)data)[at / 32 + i];
        words[i] = gf_load_be((const uint8_t *)&stored, 4);
    }
    return ((uint64_t)words[0] << 32 | words[1]) << at % 32;
}

/* No code is all ones, so fewer than eight before the end can only be padding. */
GF_INLINE bool gf_only_padding_left(uint64_t bits, uint32_t at, uint32_t end)
{
    return at >= end || (end - at < 8 && ~bits >> (64 - (end - at)) == 0);
}

GF_INLINE void gf_dc_range_add(gf_dc_range *range, int change)
{
    range->sum += change;
    range->low = GF_MIN(range->low, range->sum);
    range->high = GF_MAX(range->high, range->sum);
}

/*
 * Parses the blocks that start before `end`. It goes on after a flaw, which may only mean that it
 * is not yet in step. One loop takes every kind of symbol, so that a GPU's threads stay together.
 */
GF_INLINE gf_sync_result gf_parse_codes(const gf_huffman_tables *t, const uint8_t *data,
                                        gf_scan_position start, uint32_t end)
{
    enum { LAST = 63 };
    gf_sync_result f = {start, start, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, 0, 0, 0};
    uint64_t energy = 0;
    for (int place = -1;;) {
        const uint64_t bits = gf_bits_at(data, f.stop.bit);
        if (place < 0 && gf_only_padding_left(bits, f.stop.bit, end))
            return f;
        const int component = gf_component_of_slot(t, (int)f.stop.slot);
        const gf_jpeg_symbol *symbol =
            gf_jpeg_find_symbol(&(place < 0 ? t->dc : t->ac)[component > 0], bits);
        if (!symbol) {
            f.flawed = true;
            f.stop.bit++;
            place = -1;
            continue;
        }
        const int value = gf_jpeg_value_of(symbol, bits);
        f.stop.bit += symbol->total_bits;
        for (int c = 0; c < 3; c++)
            gf_dc_range_add(&f.dc[c], place < 0 && c == component ? value : 0);
        place += symbol->advance;
        const int64_t coefficient = value * t->steps[component][place % 64];
        energy = place == 0 ? 0 : energy + coefficient * coefficient;
        if (place < LAST)
            continue;

        const bool ended =
            place == LAST ? symbol->value_bits > 0 : symbol->advance == GF_JPEG_END_OF_BLOCK;
        f.flawed |= !ended || energy > GF_JPEG_MAX_AC_ENERGY;
        f.stop.slot = (int)f.stop.slot + 1 < t->unit_blocks ? f.stop.slot + 1 : 0;
        f.blocks++;
        place = -1;
    }
}

GF_INLINE gf_sync_result gf_sync_subsequence(const gf_sync_args *args, const uint8_t *input,
                                             int index)
{
    const gf_huffman_tables *tables = (const gf_huffman_tables *)input;
    const gf_subsequence subsequence =
        ((const gf_subsequence *)(input + args->subsequences_offset))[index];
    const gf_scan_position guess = {subsequence.overlap_start, 0};
    const gf_scan_position start =
        gf_parse_codes(tables, input + args->data_offset, guess, subsequence.begin).stop;
    return gf_parse_codes(tables, input + args->data_offset, start, subsequence.end);
}

GF_END_C

#endif
