/* Quick tests of whether a strip is worth a search for matches. */
#ifndef GF_IO_PNG_REPEATS_H
#define GF_IO_PNG_REPEATS_H

#include "core/image.h"

typedef enum gf_png_repetition { GF_PNG_HARDLY, GF_PNG_PARTLY, GF_PNG_MOSTLY } gf_png_repetition;

/* How much of it is flat, patterned or of few colours. A screenshot mostly is, and a JPEG's sky
 * partly. */
gf_png_repetition gf_png_pixels_repeat(const gf_view *strip);

bool gf_png_has_few_colours(const gf_view *strip);

/* Whether nearly all of its filtered rows recur at some distance, as a tiled texture's do. */
bool gf_png_rows_repeat(const uint8_t *data, size_t size, size_t stride);

#endif
