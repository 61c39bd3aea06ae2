/*
 * Mapping 8-bit pixels to a palette: the formulas that every kernel equals.
 *
 * Distances are between points: words whose bytes are red, green and blue as they look over
 * mid-grey, and then alpha. So colour counts for as much as it shows. A pixel gets the nearest
 * entry, or the first of several; an opaque one, the nearest that is opaque.
 */
#ifndef GF_FILTERS_QUANTIZE_H
#define GF_FILTERS_QUANTIZE_H

#include "filters/rgba.h"

GF_BEGIN_C

enum { GF_MOST_COLORS = 256 };

typedef struct gf_color_table {
    int count, opaque_count;         /* opaque entries come first */
    int spacing;                     /* the levels between neighbouring entries, on average */
    uint32_t colors[GF_MOST_COLORS]; /* red in the low byte, and alpha in the high */
    uint32_t points[GF_MOST_COLORS];
} gf_color_table;

enum { GF_OPAQUE_CELLS = 32 * 32 * 32, GF_CELLS = 2 * GF_OPAQUE_CELLS };
enum { GF_LIST_UNIT = 8, GF_LIST_CAPACITY = 1 << 17 };

/*
 * The step's table. Each cell of a grid over the points has a list of all entries that can be
 * nearest within it, in order, with the last repeated up to a multiple of GF_LIST_UNIT.
 */
typedef struct gf_color_search {
    uint32_t cells[GF_CELLS]; /* 256 times where the list starts, plus its length in units */
    uint32_t listed_points[GF_LIST_CAPACITY];
    uint8_t listed_entries[GF_LIST_CAPACITY];
    gf_color_table palette;
} gf_color_search;

typedef enum gf_dither { GF_NO_DITHER, GF_ORDERED, GF_DIFFUSION } gf_dither;

typedef struct gf_quantize_args {
    int colors;
    gf_dither dither;
    bool copies; /* the image has few enough colours as it is */
} gf_quantize_args;

/* A sample has a pixel from each square of this side. */
typedef struct gf_sample_args {
    int side;
} gf_sample_args;

GF_DECLARE_KERNELS(gf_sample);
GF_DECLARE_KERNELS(gf_quantize);

/* Output pixel (x, y) of a sample. A fixed place in each square would miss regular patterns. */
GF_INLINE void gf_sample_at(const gf_view *out, const gf_view *in, int x, int y, int side)
{
    uint32_t hash = (uint32_t)x * 0x9E3779B1 + (uint32_t)y * 0x85EBCA77;
    hash = (hash ^ hash >> 15) * 0x2C1B3C6D;
    hash ^= hash >> 13;
    const int u =
        x * side + (int)((hash & 0xFFFF) * GF_MIN(side, in->shape.width - x * side) >> 16);
    const int v = y * side + (int)((hash >> 16) * GF_MIN(side, in->shape.height - y * side) >> 16);
    const int channels = gf_channels(in->shape.layout);
    for (int c = 0; c < channels; c++)
        gf_row(out, y)[x * channels + c] = gf_row(in, v)[u * channels + c];
}

GF_INLINE int gf_byte_of(uint32_t word, int c)
{
    return (int)(word >> 8 * c & 0xFF);
}

GF_INLINE gf_rgba gf_unpack_color(uint32_t word)
{
    const gf_rgba pixel = {{word & 0xFF, word >> 8 & 0xFF, word >> 16 & 0xFF, word >> 24}};
    return pixel;
}

GF_INLINE uint32_t gf_point_of(gf_rgba pixel, bool alpha)
{
    uint32_t point = alpha ? pixel.v[GF_ALPHA] << 24 : 0xFF000000;
    for (int c = 0; c < 3; c++)
        point |= (alpha ? gf_flatten(pixel.v[c], pixel.v[GF_ALPHA], 128, GF_U8) : pixel.v[c])
                 << 8 * c;
    return point;
}

GF_INLINE bool gf_is_opaque_point(uint32_t point)
{
    return point >= 0xFF000000;
}

GF_INLINE uint32_t gf_squared_distance(uint32_t a, uint32_t b)
{
#ifdef __CUDA_ARCH__
    const uint32_t differences = __vabsdiffu4(a, b);
    return __dp4a(differences, differences, 0u);
#else
    uint32_t sum = 0;
    for (int c = 0; c < 4; c++)
        sum += (gf_byte_of(a, c) - gf_byte_of(b, c)) * (gf_byte_of(a, c) - gf_byte_of(b, c));
    return sum;
#endif
}

/* The index of the nearest among up to 256 points. */
GF_INLINE int gf_nearest_point(const uint32_t *points, int count, uint32_t point)
{
    uint32_t best = UINT32_MAX;
    for (int i = 0; i < count; i++) {
        const uint32_t key = gf_squared_distance(points[i], point) << 8 | i;
        best = GF_MIN(best, key);
    }
    return (int)(best & 0xFF);
}

/* How many entries a point chooses among. */
GF_INLINE int gf_eligible_entries(const gf_color_table *palette, bool opaque)
{
    return opaque && palette->opaque_count ? palette->opaque_count : palette->count;
}

/* Opaque points go by 5 bits of each colour; the others by 4, and 3 of alpha. */
GF_INLINE uint32_t gf_cell_of(uint32_t point)
{
    if (gf_is_opaque_point(point))
        return (point >> 3 & 0x1F) | (point >> 6 & 0x3E0) | (point >> 9 & 0x7C00);
    return GF_OPAQUE_CELLS | (point >> 4 & 0xF) | (point >> 8 & 0xF0) | (point >> 12 & 0xF00) |
           (point >> 17 & 0x7000);
}

/* Moves the colours by up to half the palette's spacing, as an 8x8 Bayer matrix says. */
GF_INLINE uint32_t gf_ordered_point(uint32_t point, int x, int y, int spacing)
{
    int rank = 0;
    for (int bit = 0; bit < 3; bit++)
        rank = rank << 2 | ((x ^ y) >> bit & 1) << 1 | (y >> bit & 1);
    const int shift = ((2 * rank - 63) * spacing + 64) >> 7;
    uint32_t moved = point & 0xFF000000;
    for (int c = 0; c < 3; c++)
        moved |= (uint32_t)GF_CLAMP(gf_byte_of(point, c) + shift, 0, 255) << 8 * c;
    return point >> 24 ? moved : point;
}

/*
 * Floyd and Steinberg's diffusion starts afresh for each strip of rows, so that strips can run side
 * by side. It starts some rows above the strip, or the first rows would show as a line.
 */
enum { GF_DIFFUSION_ROWS = 56, GF_DIFFUSION_LEAD = 8 };

/* In sixteenths of a level. */
typedef struct gf_residue {
    int v[4];
} gf_residue;

/* The point with its neighbours' errors, which is also left unrounded in `wanted`. Opaque pixels
 * keep their alpha, and transparent ones everything. */
GF_INLINE uint32_t gf_diffused_point(uint32_t point, gf_residue left, const gf_residue *above,
                                     gf_residue *wanted)
{
    uint32_t moved = 0;
    for (int c = 0; c < 4; c++) {
        const int sum = 7 * left.v[c] + above[-1].v[c] + 5 * above[0].v[c] + 3 * above[1].v[c];
        const bool fixed = point >> 24 == 0 || (c == GF_ALPHA && gf_is_opaque_point(point));
        const int level = 16 * gf_byte_of(point, c) + (fixed ? 0 : (sum + 8) >> 4);
        wanted->v[c] = GF_CLAMP(level, 0, 16 * 255);
        moved |= (uint32_t)(wanted->v[c] + 8) >> 4 << 8 * c;
    }
    return moved;
}

GF_INLINE gf_residue gf_residue_of(gf_residue wanted, uint32_t chosen)
{
    for (int c = 0; c < 4; c++)
        wanted.v[c] -= 16 * gf_byte_of(chosen, c);
    return wanted;
}

GF_END_C

#endif
