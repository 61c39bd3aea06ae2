/* From pixels to a GIF frame's palette and indices. */
#ifndef GF_IO_GIF_COLORS_H
#define GF_IO_GIF_COLORS_H

#include "io/writer.h"

typedef struct gf_gif_table {
    int count, transparent; /* the index, or -1 */
    uint8_t rgb[GF_PALETTE_MAX][3];
} gf_gif_table;

/* Copies 8-bit pixels to RGBA whose pixels are opaque, or else all zero. It may work in place. */
void gf_gif_settle_alpha(const gf_view *to, const gf_view *from);

/* Fills packed indices for such pixels. False if they have too many colours. */
bool gf_gif_index_pixels(const gf_view *pixels, gf_gif_table *table, uint8_t *indices);

/* The same for a palette's indices, which stay, except that transparent ones become the first. */
void gf_gif_take_palette(const gf_view *image, const gf_palette *palette, gf_gif_table *table,
                         uint8_t *indices);

#endif
