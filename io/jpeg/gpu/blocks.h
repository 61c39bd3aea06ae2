/*
 * Decodes a JPEG's data into planes, a subsequence of it on each of a GPU's threads. It trusts the
 * data, which has been found flawless (sync.h). Synchronisation also told it where each subsequence
 * starts.
 */
#ifndef GF_IO_JPEG_GPU_BLOCKS_H
#define GF_IO_JPEG_GPU_BLOCKS_H

#include "io/jpeg/gpu/dct.h"
#include "io/jpeg/gpu/planes.h"
#include "io/jpeg/gpu/sync.h"

GF_BEGIN_C

/* All that a decoder needs to take up the data at some block. */
typedef struct gf_sync_point {
    uint32_t bit, block; /* counted from the start of the scan */
    uint32_t blocks;     /* up to the next point */
    int means[3];        /* of each component's last block, in steps */
} gf_sync_point;

/* The step's input is that of synchronisation, and its output starts where the planes do. */
typedef struct gf_decode_blocks_args {
    size_t sync_points_offset, data_offset;
    int count;
    gf_planes planes;
} gf_decode_blocks_args;

extern const gf_kernels gf_decode_blocks;
gf_kernel gf_decode_blocks_cuda;

/* Puts the next block's coefficients, counted by rows, in a zeroed block. */
GF_INLINE void gf_decode_block(int16_t *block, const gf_huffman_tables *t, const uint8_t *data,
                               gf_sync_point *at, int component)
{
    for (int place = -1; place < GF_JPEG_BLOCK - 1;) {
        const uint64_t bits = gf_bits_at(data, at->bit);
        const gf_jpeg_symbol *symbol =
            gf_jpeg_find_symbol(&(place < 0 ? t->dc : t->ac)[component > 0], bits);
        int value = gf_jpeg_value_of(symbol, bits);
        for (int c = 0; c < 3; c++) /* a variable index would move the means out of registers */
            if (place < 0 && c == component)
                value = at->means[c] += value;
        at->bit += symbol->total_bits;
        place += symbol->advance;
        if (place < GF_JPEG_BLOCK)
            block[t->zigzag[place]] = (int16_t)(value * t->steps[component][place]);
    }
}

/* What a block has beyond the right edge lands in the stride's padding. */
GF_INLINE void gf_idct_into_planes(uint8_t *planes, const gf_decode_blocks_args *args,
                                   const gf_huffman_tables *t, int unit, int slot,
                                   const int16_t *block)
{
    const int component = gf_component_of_slot(t, slot);
    const gf_plane plane = args->planes.of[component];
    int x = unit % t->units_across, y = unit / t->units_across;
    if (component == 0) {
        x = x * t->lumas_across + slot % t->lumas_across;
        y = (y * t->lumas + slot) / t->lumas_across;
    }
    const int rows = plane.height - y * plane.side;
    if (rows <= 0 || x * plane.side >= plane.width)
        return;
    uint8_t *out = planes + plane.offset + ((size_t)y * plane.stride + x) * plane.side;
    const int width = plane.full_width - x * GF_JPEG_SIDE;
    const int height = plane.full_height - y * GF_JPEG_SIDE;
    if (plane.side == 8)
        gf_dct_samples(out, plane.stride, rows, block, 8);
    else if (GF_MIN(width, height) < GF_JPEG_SIDE)
        gf_dct_edge_samples(out, plane.stride, rows, block, plane.side, width, height);
    else if (plane.side == 4)
        gf_dct_samples(out, plane.stride, rows, block, 4);
    else if (plane.side == 2)
        gf_dct_samples(out, plane.stride, rows, block, 2);
    else
        gf_dct_samples(out, plane.stride, rows, block, 1);
}

/* `block` is the thread's own room for coefficients. */
GF_INLINE void gf_decode_subsequence(uint8_t *planes, const gf_decode_blocks_args *args,
                                     const uint8_t *input, int index, int16_t *block)
{
    const gf_huffman_tables *t = (const gf_huffman_tables *)input;
    gf_sync_point at = ((const gf_sync_point *)(input + args->sync_points_offset))[index];
    for (uint32_t i = at.block; i < at.block + at.blocks; i++) {
        const int unit = (int)(i / t->unit_blocks), slot = (int)(i % t->unit_blocks);
        for (int k = 0; k < GF_JPEG_BLOCK; k++)
            block[k] = 0;
        gf_decode_block(block, t, input + args->data_offset, &at, gf_component_of_slot(t, slot));
        gf_idct_into_planes(planes, args, t, unit, slot, block);
    }
}

GF_END_C

#endif
