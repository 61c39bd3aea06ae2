/* Quick tests of whether a strip is worth a search for matches. */
#ifndef GF_IO_PNG_REPEATS_H
#define GF_IO_PNG_REPEATS_H

#include "core/image.h"

/* Whether much of it is flat, or finely patterned, as a screenshot is. */
bool gf_png_pixels_repeat(const gf_view *strip);

/* Whether nearly all of its filtered rows recur at some distance, as a tiled texture's do. */
bool gf_png_rows_repeat(const uint8_t *data, size_t size, size_t stride);

#endif
