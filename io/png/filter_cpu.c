#include "io/png/filter.h"

#include <stdlib.h>

GF_INLINE uint8_t distance(uint8_t a, uint8_t b)
{
    return GF_MAX(a, b) - GF_MIN(a, b);
}

/* Paeth's choice without leaving 8 bits, so that a vector holds the most samples. */
GF_INLINE uint8_t paeth(uint8_t left, uint8_t up, uint8_t corner)
{
    const uint8_t to_left = distance(up, corner), to_up = distance(left, corner);
    const uint8_t apart = distance(to_left, to_up);
    const uint8_t to_corner = (left < corner) == (up < corner) ? UINT8_MAX : apart;
    const uint8_t nearer = to_left <= to_up ? left : up;
    return GF_MIN(to_left, to_up) <= to_corner ? nearer : corner;
}

GF_INLINE uint8_t predict(gf_png_filter filter, uint8_t left, uint8_t up, uint8_t corner)
{
    return filter == GF_PNG_SUB       ? left
           : filter == GF_PNG_UP      ? up
           : filter == GF_PNG_AVERAGE ? (left + up) >> 1
           : filter == GF_PNG_PAETH   ? paeth(left, up, corner)
                                      : 0;
}

GF_INLINE uint64_t apply(gf_png_filter filter, uint8_t *restrict out, const uint8_t *row,
                         const uint8_t *above, size_t size, size_t step)
{
    for (size_t i = 0; i < step; i++)
        out[i] = row[i] - predict(filter, 0, above[i], 0);
    for (size_t i = step; i < size; i++)
        out[i] = row[i] - predict(filter, row[i - step], above[i], above[i - step]);
    unsigned cost = 0;
    for (size_t i = 0; i < size; i++)
        cost += abs((uint8_t)(out[i] ^ 0x80) - 0x80);
    return cost;
}

static uint64_t apply_any(gf_png_filter filter, uint8_t *out, const uint8_t *row,
                          const uint8_t *above, size_t size, size_t step)
{
    switch (filter) {
    case GF_PNG_SUB:
        return apply(GF_PNG_SUB, out, row, above, size, step);
    case GF_PNG_UP:
        return apply(GF_PNG_UP, out, row, above, size, step);
    case GF_PNG_AVERAGE:
        return apply(GF_PNG_AVERAGE, out, row, above, size, step);
    case GF_PNG_PAETH:
        return apply(GF_PNG_PAETH, out, row, above, size, step);
    default:
        return apply(GF_PNG_NONE, out, row, above, size, step);
    }
}

void GF_ISA_NAME(gf_png_filter_row)(uint8_t *out, const uint8_t *row, const uint8_t *above,
                                    size_t size, int pixel_bytes)
{
    const gf_png_filter last = above ? GF_PNG_PAETH : GF_PNG_SUB;
    above = above ? above : row;
    gf_png_filter best = GF_PNG_NONE;
    uint64_t least = UINT64_MAX;
    for (gf_png_filter filter = GF_PNG_NONE; filter <= last; filter++) {
        const uint64_t cost = apply_any(filter, out + 1, row, above, size, pixel_bytes);
        if (cost < least) {
            least = cost;
            best = filter;
        }
    }
    out[0] = best;
    if (best != last)
        apply_any(best, out + 1, row, above, size, pixel_bytes);
}
