/* PNG's row filters, which replace each byte by its difference from a prediction. */
#ifndef GF_IO_PNG_FILTER_H
#define GF_IO_PNG_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/compiler.h"

typedef enum gf_png_filter {
    GF_PNG_NONE,
    GF_PNG_SUB,
    GF_PNG_UP,
    GF_PNG_AVERAGE,
    GF_PNG_PAETH,
    GF_PNG_FILTER_COUNT
} gf_png_filter;

GF_INLINE uint8_t gf_png_distance(uint8_t a, uint8_t b)
{
    return GF_MAX(a, b) - GF_MIN(a, b);
}

/* The one nearest to left + up - corner, found within 8 bits so that a vector holds the most. */
GF_INLINE uint8_t gf_png_paeth(uint8_t left, uint8_t up, uint8_t corner)
{
    const uint8_t to_left = gf_png_distance(up, corner), to_up = gf_png_distance(left, corner);
    const uint8_t apart = gf_png_distance(to_left, to_up);
    const uint8_t to_corner = (left < corner) == (up < corner) ? UINT8_MAX : apart;
    const uint8_t nearer = to_left <= to_up ? left : up;
    return GF_MIN(to_left, to_up) <= to_corner ? nearer : corner;
}

GF_INLINE uint8_t gf_png_predict(gf_png_filter filter, uint8_t left, uint8_t up, uint8_t corner)
{
    return filter == GF_PNG_SUB       ? left
           : filter == GF_PNG_UP      ? up
           : filter == GF_PNG_AVERAGE ? (left + up) >> 1
           : filter == GF_PNG_PAETH   ? gf_png_paeth(left, up, corner)
                                      : 0;
}

enum { GF_PNG_SPAN = 128 };

/* The fast encoders choose a long row's filter on a sample: one span of bytes in every so many. */
GF_INLINE int gf_png_sampling(size_t row_bytes)
{
    return row_bytes > 16 * GF_PNG_SPAN ? 4 : 1;
}

/* Codes grow slowly with a difference's size, and only zeros can be relied on to form runs. */
GF_INLINE uint8_t gf_png_cost(uint8_t difference, bool for_runs)
{
    const uint8_t size = GF_MIN(difference, (uint8_t)-difference), capped = GF_MIN(size, 24);
    return for_runs ? capped + (size ? 3 : 0) : size;
}

#endif
