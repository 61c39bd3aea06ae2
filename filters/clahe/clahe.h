/*
 * Contrast-limited adaptive histogram equalisation: the formulas that every kernel equals.
 *
 * One step counts the luma of each tile, the host turns the counts into curves, and a second step
 * interpolates between the curves of the four nearest tiles. The grid of tiles may overhang the
 * image's right and bottom edges, where it counts the image's reflection. Floats are 16-bit levels.
 */
#ifndef GF_FILTERS_CLAHE_H
#define GF_FILTERS_CLAHE_H

#include "filters/rgba.h"

GF_BEGIN_C

typedef struct gf_clahe_axis {
    int tiles, size;
    float inverse; /* of the size */
    int origin;    /* where the step's image starts in the whole one */
} gf_clahe_axis;

typedef struct gf_clahe_args {
    gf_clahe_axis x, y;
    float low, high; /* the floats that become black and white */
    double limit;

    /* Counting cuts a row of tiles into slices. Each gives an output row: a histogram a tile. */
    int slices, slice_rows;
} gf_clahe_args;

GF_DECLARE_KERNELS(gf_tile_histograms);
GF_DECLARE_KERNELS(gf_clahe);

GF_INLINE gf_rows gf_clahe_slice(const gf_clahe_args *args, int slice)
{
    const int first = slice / args->slices * args->y.size;
    const int top = first + slice % args->slices * args->slice_rows;
    const gf_rows rows = {top, GF_MIN(top + args->slice_rows, first + args->y.size)};
    return rows;
}

GF_INLINE gf_rgba gf_clahe_levels(gf_rgba pixel, const gf_clahe_args *args, gf_depth depth)
{
    for (int c = 0; depth == GF_F32 && c < 3; c++) {
        const float v = gf_to_unit(gf_bits_float(pixel.v[c]), args->low, args->high);
        pixel.v[c] = gf_sample_of(v * 65535.0f, GF_U16);
    }
    return pixel;
}

GF_INLINE int gf_clahe_bin(gf_rgba pixel, const gf_clahe_args *args, int colors, gf_depth depth)
{
    return (int)gf_luma(gf_clahe_levels(pixel, args, depth), colors, GF_U16);
}

/* A cell lies between the centres of four tiles, of which those outside repeat their neighbours. */
typedef struct gf_clahe_place {
    int cell;    /* from 0 to the number of tiles */
    float share; /* of the later tile */
} gf_clahe_place;

GF_INLINE gf_clahe_place gf_clahe_locate(gf_clahe_axis axis, int i)
{
    const float position = (float)(axis.origin + i) * axis.inverse - 0.5f;
    const int after = (int)position + (position >= 0.0f);
    const gf_clahe_place place = {GF_MIN(after, axis.tiles), position - (float)(after - 1)};
    return place;
}

/* The tile at a corner of a cell, with corners in reading order. */
GF_INLINE int gf_clahe_tile(const gf_clahe_args *args, int column, int row, int corner)
{
    const int x = column - 1 + corner % 2, y = row - 1 + corner / 2;
    return GF_CLAMP(y, 0, args->y.tiles - 1) * args->x.tiles + GF_CLAMP(x, 0, args->x.tiles - 1);
}

/* The table has a curve for each tile. For 8 bits it has one for each cell instead, of words that
 * hold all four corners, so that a pixel needs one lookup. */
GF_INLINE float gf_clahe_corner(const void *table, const gf_clahe_args *args, int column, int row,
                                int level, int corner, gf_depth depth)
{
    if (depth != GF_U8)
        return gf_load_value(table, gf_clahe_tile(args, column, row, corner) * 65536 + level,
                             GF_U16);
    const int entry = (row * (args->x.tiles + 1) + column) * 256 + level;
    return gf_value_of(((const uint32_t *)table)[entry] >> 8 * corner & 0xFF, GF_U8);
}

/* All colours move as far as their luma does, which keeps the chroma. */
GF_INLINE gf_rgba gf_clahe_pixel(gf_rgba pixel, gf_clahe_place x, gf_clahe_place y,
                                 const void *table, const gf_clahe_args *args, int colors,
                                 gf_depth depth)
{
    const gf_depth stored = gf_table_depth(depth);
    pixel = gf_clahe_levels(pixel, args, depth);
    const int luma = (int)gf_luma(pixel, colors, stored), full = (int)gf_full_sample(stored);
    float corners[4];
    for (int k = 0; k < 4; k++)
        corners[k] = gf_clahe_corner(table, args, x.cell, y.cell, luma, k, depth);
    const float upper = corners[0] * (1.0f - x.share) + corners[1] * x.share;
    const float lower = corners[2] * (1.0f - x.share) + corners[3] * x.share;
    const int change = (int)gf_sample_of(upper * (1.0f - y.share) + lower * y.share, stored) - luma;
    for (int c = 0; c < colors; c++) {
        const int level = (int)pixel.v[c] + change;
        pixel.v[c] = gf_change_depth(GF_CLAMP(level, 0, full), depth, stored);
    }
    return pixel;
}

GF_END_C

#endif
