/*
 * Decodes a JPEG's data into planes, a stretch of it on each of a GPU's threads. It trusts the
 * data, which a walk has found flawless (walk.h). That walk also told it where each stretch starts.
 */
#ifndef GF_IO_GPU_UNPACK_H
#define GF_IO_GPU_UNPACK_H

#include "io/gpu/dct.h"
#include "io/gpu/planes.h"
#include "io/gpu/walk.h"

GF_BEGIN_C

/* All that a decoder needs to take up the data at some block. */
typedef struct gf_foothold {
    uint32_t bit, block; /* counted from the start of the scan */
    uint32_t blocks;     /* up to the next foothold */
    int means[3];        /* of each component's last block, in steps */
} gf_foothold;

/* The step's input is the walk's, and its output starts where the planes do. */
typedef struct gf_unpack_args {
    size_t footholds_offset, data_offset;
    int count;
    gf_planes planes;
} gf_unpack_args;

extern const gf_kernels gf_unpack_stretches;
gf_kernel gf_unpack_stretches_cuda;

/* Puts the next block's coefficients, counted by rows, in a zeroed block. */
GF_INLINE void gf_unpack_block(int16_t *block, const gf_walk_tables *t, const uint8_t *data,
                               gf_foothold *at, int component)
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
GF_INLINE void gf_unpack_into(uint8_t *planes, const gf_unpack_args *args, const gf_walk_tables *t,
                              int unit, int slot, const int16_t *block)
{
    const int component = gf_walk_component(t, slot);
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
GF_INLINE void gf_unpack_stretch(uint8_t *planes, const gf_unpack_args *args, const uint8_t *input,
                                 int index, int16_t *block)
{
    const gf_walk_tables *t = (const gf_walk_tables *)input;
    gf_foothold at = ((const gf_foothold *)(input + args->footholds_offset))[index];
    for (uint32_t i = at.block; i < at.block + at.blocks; i++) {
        const int unit = (int)(i / t->unit_blocks), slot = (int)(i % t->unit_blocks);
        for (int k = 0; k < GF_JPEG_BLOCK; k++)
            block[k] = 0;
        gf_unpack_block(block, t, input + args->data_offset, &at, gf_walk_component(t, slot));
        gf_unpack_into(planes, args, t, unit, slot, block);
    }
}

GF_END_C

#endif
