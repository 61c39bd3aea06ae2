/*
 * The search for matches that the CPU's encoder and the GPU's share. At each place it tries a few
 * distances that suit drawn pictures, and takes the best at once. Rows are best left unfiltered for
 * it, since a glyph's differences depend on what surrounds it, and its colours do not.
 */
#ifndef GF_IO_PNG_MATCHES_H
#define GF_IO_PNG_MATCHES_H

#include "core/image.h"
#include "io/png/deflate.h"

enum { GF_SHORTEST_MATCH = 3, GF_MATCH_CANDIDATES = 8 };

/* The bytes from a pixel to the next, and from a row to the next. */
typedef struct gf_match_steps {
    int pixel, row;
} gf_match_steps;

GF_INLINE gf_match_steps gf_match_steps_of(int pixel_bytes, size_t stride)
{
    const gf_match_steps steps = {pixel_bytes, (int)GF_MIN(stride, GF_DEFLATE_WINDOW + 1u)};
    return steps;
}

/*
 * Two hash tables of 2^bits slots lie end to end. They hold the low bits of the last place where a
 * search began with the same colour, and with the same eight bytes.
 */
GF_INLINE int gf_match_slot(uint64_t bytes, bool whole, gf_match_steps steps, int bits)
{
    const uint64_t key = whole ? bytes : bytes << (steps.pixel < 4 ? 40 : 32);
    return whole << bits | (int)(key * 0x9E3779B185EBCA87u >> (64 - bits));
}

/* Browsers dither gradients with patterns that recur after two or four pixels, and four rows. */
GF_INLINE int gf_match_candidate(int index, gf_match_steps steps, int last, uint16_t to_colour,
                                 uint16_t to_bytes)
{
    return index < 3    ? steps.pixel << index
           : index < 5  ? steps.row << 2 * (index - 3)
           : index == 5 ? last
           : index == 6 ? to_colour
                        : to_bytes;
}

/* The CPU also finds dithering that recurs 8 rows down and up to 3 times 8 pixels across. */
enum { GF_DITHER_SIDE = 8, GF_DITHER_SLANTS = 3 };

/*
 * A match is known by its rank, which is higher for a better one. From the top it holds a score, in
 * which a byte is worth four halvings of the distance; then those halvings; then the distance.
 */
GF_INLINE uint32_t gf_match_rank(int length, int distance)
{
    const uint32_t nearness = 16 - gf_bit_width(distance);
    return (4 * length + nearness) << 20 | nearness << 15 | (GF_DEFLATE_WINDOW - distance);
}

GF_INLINE int gf_ranked_length(uint32_t rank)
{
    return (int)(((rank >> 20) - (rank >> 15 & 31)) / 4);
}

GF_INLINE int gf_ranked_distance(uint32_t rank)
{
    return GF_DEFLATE_WINDOW - (int)(rank % GF_DEFLATE_WINDOW);
}

/* A strip is searched if half of its samples repeat a neighbour, as few in a photograph do. */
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

/* The rows above come first, and then the pixels to the left. NULL is outside the strip. */
GF_INLINE const uint8_t *gf_png_neighbour(const gf_view *strip, gf_png_sample sample, int index)
{
    if (index < GF_PNG_ROWS_ABOVE)
        return index < sample.rows_above ? sample.bytes - (index + 1) * strip->stride : NULL;
    const size_t back = (size_t)(index - GF_PNG_ROWS_ABOVE + 1) * gf_pixel_bytes(strip->shape);
    return back <= sample.bytes_before ? sample.bytes - back : NULL;
}

#endif
