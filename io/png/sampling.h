/* Where the CPU's encoder and the GPU's look, to tell a drawn picture from a photograph. */
#ifndef GF_IO_PNG_SAMPLING_H
#define GF_IO_PNG_SAMPLING_H

#include <stdlib.h>

#include "io/png/matches.h"

/* Most samples of a drawn picture repeat a neighbour, as few in a photograph do. */
enum { GF_PNG_SAMPLES = 32, GF_PNG_SAMPLE_BYTES = 16, GF_PNG_ROWS_ABOVE = 8 };

typedef struct gf_png_sample {
    const uint8_t *bytes;
    int size;
    int rows_above;
    size_t bytes_before;
} gf_png_sample;

/* They go down the strip evenly, and each has a column of its own. */
GF_INLINE gf_png_sample gf_png_sample_of(const gf_view *strip, int index, size_t bytes)
{
    const size_t width = gf_row_bytes(strip->shape), size = GF_MIN(width, bytes);
    const int down =
        (int)((2 * index + 1) * (int64_t)(strip->bottom - strip->top) / GF_PNG_SAMPLES / 2);
    const size_t across =
        (2 * (13 * index % GF_PNG_SAMPLES) + 1) * (width - size) / (2 * (size_t)GF_PNG_SAMPLES);
    const gf_png_sample sample = {gf_row(strip, strip->top + down) + across, (int)size, down,
                                  across};
    return sample;
}

/* The rows above come first, then the slants, then the pixels to the left. NULL is outside. */
GF_INLINE const uint8_t *gf_png_neighbour(const gf_view *strip, gf_png_sample sample, int index)
{
    const int slant = index - GF_PNG_ROWS_ABOVE, left = slant - GF_DITHER_SLANTS + 1;
    const int up = slant < 0 ? index + 1 : left > 0 ? 0 : GF_DITHER_SIDE;
    const int pixels = slant < 0 ? 0 : left > 0 ? -left : gf_slant_pixels(slant);
    const ptrdiff_t across = (ptrdiff_t)pixels * gf_pixel_bytes(strip->shape);
    const size_t x = sample.bytes_before + across; /* huge, if it is before the row */
    return up <= sample.rows_above && x <= gf_row_bytes(strip->shape) - sample.size
               ? sample.bytes - up * strip->stride + across
               : NULL;
}

/*
 * In a photograph, the colour beyond an edge is nearly always new. In a map it is one of a few.
 * Colours are told apart by a hash, in a patch at the middle.
 */
enum { GF_PNG_PATCH_WIDTH = 256, GF_PNG_PATCH_ROWS = 4, GF_PNG_COLOUR_BITS = 14 };

GF_INLINE gf_view gf_png_patch_of(const gf_view *strip)
{
    const bool colour = strip->shape.depth == GF_U8 && gf_colors(strip->shape.layout) > 1;
    const int rows = colour ? GF_MIN(strip->bottom - strip->top, (int)GF_PNG_PATCH_ROWS) : 0;
    const int top = (strip->top + strip->bottom - rows) / 2;
    gf_view patch = gf_band(strip, top, top + rows);
    patch.shape.width = GF_MIN(strip->shape.width, (int)GF_PNG_PATCH_WIDTH);
    patch.data +=
        (size_t)(strip->shape.width - patch.shape.width) / 2 * gf_pixel_bytes(strip->shape);
    return patch;
}

/* The hash of a pixel's colour, if an edge lies to its left. Else -1, and so for any grey. */
GF_INLINE int gf_png_colour_after_edge(const uint8_t *pixel, int pixel_bytes)
{
    enum { EDGE = 12 };
    const uint32_t colour = pixel[0] | pixel[1] << 8 | pixel[2] << 16;
    return abs(pixel[1] - pixel[1 - pixel_bytes]) < EDGE || colour == pixel[0] * 0x010101u
               ? -1
               : (int)(colour * 0x9E3779B1u >> (32 - GF_PNG_COLOUR_BITS));
}

GF_INLINE bool gf_png_colours_are_few(int edges, int colours)
{
    enum { LEAST_EDGES = 48 };
    return edges >= LEAST_EDGES && 3 * colours < 2 * edges;
}

#endif
