/*
 * Finds the blocks in a sequential JPEG's data, a subsequence of it on each of a GPU's threads.
 *
 * Where a subsequence's first block starts is not known. But a Huffman decoder that starts anywhere
 * soon falls into step, so each thread starts early. Its result says where it believes the
 * subsequence starts, and validate.c uses only those that join up. A second step then reads each
 * subsequence from its true start, and lists the blocks.
 *
 *   step   in                      with      table    out
 *   sync   subsequences            the data  Huffman  a result for each
 *   index  synchronisation points  the data  Huffman  each block's start
 */
#ifndef GF_IO_JPEG_GPU_SYNC_H
#define GF_IO_JPEG_GPU_SYNC_H

#include "io/gpu/steps.h"
#include "io/jpeg/gpu/bit_reader.h"
#include "io/jpeg/gpu/frame.h"

GF_BEGIN_C

/* After this overlap, one thread in 200 or fewer is out of step in a camera's file. */
enum { GF_SUBSEQUENCE_BYTES = 256, GF_OVERLAP_BYTES = 512 };

/* For DC and then AC, first of luma and then of chroma. */
typedef struct __attribute__((aligned(16))) gf_huffman_tables {
    gf_jpeg_table of[2][2];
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

typedef struct gf_sync_result {
    gf_scan_position start, stop;
    int means[3]; /* how far each component's has moved, in steps */
    uint16_t blocks;
    bool flawed;
} gf_sync_result;

/* All that a decoder needs to take up the data at some block. */
typedef struct gf_sync_point {
    uint32_t bit, end, block; /* counted from the start of the scan */
    int means[3];             /* of each component's last block, in steps */
} gf_sync_point;

typedef struct __attribute__((aligned(8))) gf_block_start {
    uint32_t bit; /* of its first AC code */
    int mean;
} gf_block_start;

typedef struct gf_sync_args {
    gf_jpeg_units units;
    int count; /* of subsequences */
} gf_sync_args;

extern const gf_kernels gf_huffman_sync, gf_huffman_index;
gf_kernel gf_huffman_sync_cuda, gf_huffman_index_cuda;

/*
 * Parses the blocks that start before `end`, and lists them unless `starts` is NULL. It goes on
 * after a flaw, which may only mean that it is not yet in step. One loop takes every kind of
 * symbol, almost without branches, so that a GPU's threads stay together.
 */
GF_INLINE gf_sync_result gf_parse_codes(const gf_huffman_tables *t, gf_jpeg_units units,
                                        const uint8_t *data, gf_sync_point from,
                                        gf_block_start *starts)
{
    enum { LAST = GF_JPEG_BLOCK - 1 };
    int slot = (int)(from.block % units.blocks), blocks = 0;
    gf_sync_result f = {{from.bit, (uint32_t)slot},
                        {0, 0},
                        {from.means[0], from.means[1], from.means[2]},
                        0,
                        false};
    gf_bit_reader r = gf_bit_reader_at(data, from.bit);
    for (int place = -1; (place >= 0) | !gf_only_padding_left(&r, from.end);) {
        const int component = gf_component_of_slot(units, slot);
        gf_jpeg_symbol symbol = gf_peek_symbol(&r, &t->of[place >= 0][component > 0]);
        const bool invalid = symbol.total_bits == 0;
        symbol.total_bits += invalid;
        const int value = gf_take_value(&r, symbol);
        const int mean = gf_move_mean(f.means, component, place < 0 ? value : 0);
        if (place < 0 && starts) {
            starts[blocks].bit = r.at;
            starts[blocks].mean = mean;
        }
        place += symbol.advance;
        const bool ends = place >= LAST;
        f.flawed |= invalid | ((place == LAST) & (symbol.value_bits == 0)) |
                    ((place > LAST) & (symbol.advance != GF_JPEG_END_OF_BLOCK));
        slot = slot + ends < units.blocks ? slot + ends : 0;
        blocks += ends;
        place = (ends | invalid) ? -1 : place;
    }
    f.stop.bit = r.at;
    f.stop.slot = slot;
    f.blocks = (uint16_t)blocks;
    return f;
}

GF_INLINE gf_sync_result gf_sync_subsequence(const gf_huffman_tables *t, gf_jpeg_units units,
                                             const uint8_t *data, gf_subsequence subsequence)
{
    const gf_sync_point guess = {subsequence.overlap_start, subsequence.begin, 0, {0, 0, 0}};
    const gf_scan_position found = gf_parse_codes(t, units, data, guess, NULL).stop;
    const gf_sync_point start = {found.bit, subsequence.end, found.slot, {0, 0, 0}};
    return gf_parse_codes(t, units, data, start, NULL);
}

GF_END_C

#endif
