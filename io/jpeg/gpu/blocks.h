/*
 * Transforms a JPEG's blocks into planes, one on each of a GPU's threads. The steps' arguments are
 * the frame, and their scratch is a byte that they set if a block could overflow.
 *
 *   step              in                    with      table    out
 *   decode blocks     each block's start    the data  Huffman  the planes
 *   transform blocks  progressive.h's levels                   the planes
 *
 * The first trusts the codes, which have been found flawless (sync.h).
 */
#ifndef GF_IO_JPEG_GPU_BLOCKS_H
#define GF_IO_JPEG_GPU_BLOCKS_H

#include "io/jpeg/gpu/sync.h"
#include "io/jpeg/zigzag.h"

GF_BEGIN_C

/*
 * The squares of a block's coefficients add up to those of its samples, so a picture's come to at
 * most 1024^2 and some rounding. Below 2048^2 nothing overflows the 16 bits in which vectorised
 * transforms work; above, each goes wrong in its own way. These two limits keep within that.
 */
enum { GF_JPEG_MAX_DC = 1200, GF_JPEG_MAX_AC_ENERGY = 1600 * 1600 };

extern const gf_kernels gf_decode_blocks, gf_transform_blocks;
gf_kernel gf_decode_blocks_cuda, gf_transform_blocks_cuda;

GF_INLINE void gf_decode_levels(gf_jpeg_levels *levels, const gf_jpeg_table *ac,
                                const uint8_t *data, gf_block_start start)
{
    const gf_jpeg_levels zeros = {{0}};
    *levels = zeros;
    levels->of[0] = (int16_t)GF_CLAMP(start.mean, INT16_MIN, INT16_MAX);
    gf_bit_reader r = gf_bit_reader_at(data, start.bit);
    for (int place = 0; place < GF_JPEG_BLOCK - 1;) {
        const gf_jpeg_symbol symbol = gf_peek_symbol(&r, ac);
        const int value = gf_take_value(&r, symbol);
        place += symbol.advance;
        if (place < GF_JPEG_BLOCK)
            levels->of[place] = (int16_t)value;
    }
}

/* From a sign and a magnitude for each AC level. */
GF_INLINE gf_jpeg_levels gf_signed_levels(gf_jpeg_levels levels)
{
    GF_UNROLL
    for (int k = 1; k < GF_JPEG_BLOCK; k++)
        levels.of[k] = (int16_t)(levels.of[k] < 0 ? INT16_MIN - levels.of[k] : levels.of[k]);
    return levels;
}

/* Gives the coefficients by rows. False if they are beyond the limits. */
GF_INLINE bool gf_dequantise(int16_t *block, gf_jpeg_levels levels, const uint8_t *steps)
{
    int64_t energy = 0;
    GF_UNROLL
    for (int k = 0; k < GF_JPEG_BLOCK; k++) {
        const int value = levels.of[k] * steps[gf_jpeg_zigzag(k)];
        block[gf_jpeg_zigzag(k)] = (int16_t)value;
        energy += k > 0 ? (int64_t)value * value : 0;
    }
    return abs(levels.of[0] * steps[0]) <= GF_JPEG_MAX_DC && energy <= GF_JPEG_MAX_AC_ENERGY;
}

/* False if the block could overflow. What it has beyond the right edge lands in the padding. */
GF_INLINE bool gf_transform_block(uint8_t *planes, const gf_jpeg_frame *frame, int unit, int slot,
                                  gf_jpeg_levels levels)
{
    const gf_jpeg_units units = frame->units;
    const int component = gf_component_of_slot(units, slot);
    int16_t block[GF_JPEG_BLOCK];
    if (!gf_dequantise(block, levels, frame->steps[component]))
        return false;
    const gf_plane plane = frame->planes.of[component];
    int x = unit % units.across, y = unit / units.across;
    if (component == 0) {
        x = x * units.lumas_across + slot % units.lumas_across;
        y = (y * units.lumas + slot) / units.lumas_across;
    }
    const int rows = plane.height - y * plane.side;
    if (rows <= 0 || x * plane.side >= plane.width)
        return true;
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
    return true;
}

GF_END_C

#endif
