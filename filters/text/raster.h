/* Draws text with Pango. */
#ifndef GF_FILTERS_TEXT_RASTER_H
#define GF_FILTERS_TEXT_RASTER_H

#include "filters/text/text.h"

/*
 * The part of the text that falls on an image, as Cairo's premultiplied ARGB. It is drawn in black
 * and in white, which tells the glyphs that take the text's colour from those that have their own.
 */
typedef struct gf_raster {
    int x, y, width, height; /* in the image; no width if nothing falls on it */
    uint32_t *black, *white; /* one block, which the caller frees through `black` */
} gf_raster;

bool gf_rasterise(gf_raster *raster, const gf_text *text, gf_shape image, gf_error *err);

#endif
