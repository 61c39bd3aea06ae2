/*
 * The later frames of an animated PNG, each drawn over what the earlier ones left. Frame 0 is the
 * still image, which needs none of this.
 */
#ifndef GF_IO_PNG_ANIMATION_H
#define GF_IO_PNG_ANIMATION_H

#include "io/decoder.h"

/*
 * Draws the options' frame, from an input that is at the signature, and sets the info's shape. The
 * caller frees the canvas even after an error.
 */
bool gf_png_draw_frame(gf_reader *reader, gf_view *canvas, gf_error *err);

#endif
