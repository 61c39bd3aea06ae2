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

/* The bytes from a pixel to the next, from a row to the next, and to where dithering recurs. */
typedef struct gf_match_steps {
    int pixel, row, period;
} gf_match_steps;

/* Browsers dither gradients with patterns that recur after two or four pixels, and four rows. */
GF_INLINE gf_match_steps gf_match_steps_of(int pixel_bytes, size_t stride)
{
    const int row = (int)GF_MIN(stride, GF_DEFLATE_WINDOW + 1u);
    const gf_match_steps steps = {pixel_bytes, row, 4 * row};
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

GF_INLINE int gf_match_candidate(int index, gf_match_steps steps, int last, uint16_t to_colour,
                                 uint16_t to_bytes)
{
    return index < 3    ? steps.pixel << index
           : index == 3 ? steps.row
           : index == 4 ? steps.period
           : index == 5 ? last
           : index == 6 ? to_colour
                        : to_bytes;
}

/*
 * A gradient that is dithered by a matrix of 8 by 8 recurs that many rows down, and a multiple of 8
 * pixels across if it slants. The slant at which probes match the most may become the period.
 */
enum { GF_DITHER_SIDE = 8, GF_DITHER_SLANTS = 7, GF_DITHER_PROBES = 24, GF_PROBE_BYTES = 128 };

/* The pixels to the right of a sample at which it recurs, for each slant. */
GF_INLINE int gf_slant_pixels(int slant)
{
    return GF_DITHER_SIDE * (GF_DITHER_SLANTS / 2 - slant);
}

GF_INLINE int gf_slant_distance(gf_match_steps steps, int slant)
{
    return GF_DITHER_SIDE * steps.row - gf_slant_pixels(slant) * steps.pixel;
}

/* Where a probe lies among `size` bytes of rows. 0 if they have no room, or no slant can reach. */
GF_INLINE size_t gf_probe_place(gf_match_steps steps, size_t size, int index)
{
    const int nearest = gf_slant_distance(steps, 0);
    const size_t first = gf_slant_distance(steps, GF_DITHER_SLANTS - 1);
    return nearest <= 0 || nearest > GF_DEFLATE_WINDOW || size < first + GF_PROBE_BYTES
               ? 0
               : first + (size - first - GF_PROBE_BYTES) * (index * 40503u % 65536) / 65536;
}

/* `gains` has, for each slant, how many more bytes of the probes it matched than `steps` do. */
GF_INLINE int gf_best_period(gf_match_steps steps, const int *gains)
{
    int period = steps.period, best = GF_PROBE_BYTES;
    for (int slant = 0; slant < GF_DITHER_SLANTS; slant++) {
        if (gains[slant] > best && gf_slant_distance(steps, slant) <= GF_DEFLATE_WINDOW) {
            best = gains[slant];
            period = gf_slant_distance(steps, slant);
        }
    }
    return period;
}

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

#endif
