/* A pixel of any layout as red, green, blue and alpha, for formulas that take it whole. */
#ifndef GF_FILTERS_RGBA_H
#define GF_FILTERS_RGBA_H

#include "filters/point/point.h"

/* Stored samples. Grey is in all three colours, and missing alpha is opaque. */
typedef struct gf_rgba {
    uint32_t v[4];
} gf_rgba;

GF_INLINE gf_rgba gf_load_rgba(const void *row, int x, gf_layout layout, gf_depth depth)
{
    gf_rgba pixel;
    for (int c = 0; c < 4; c++) {
        const int position = gf_channel_position(layout, c);
        pixel.v[c] = position < 0 ? gf_full_sample(depth)
                                  : gf_load(row, x * gf_channels(layout) + position, depth);
    }
    return pixel;
}

/* Grey is stored from red. */
GF_INLINE void gf_store_rgba(void *row, int x, gf_rgba pixel, gf_layout layout, gf_depth depth)
{
    for (int position = 0; position < gf_channels(layout); position++)
        gf_store(row, x * gf_channels(layout) + position, depth,
                 pixel.v[gf_stored_channel(layout, position)]);
}

GF_INLINE uint32_t gf_luma(gf_rgba pixel, int colors, gf_depth depth)
{
    return colors == 1 ? pixel.v[0] : gf_gray_of(pixel.v[0], pixel.v[1], pixel.v[2], depth);
}

#endif
