/* Animated PNG, which gf_apng_decoder reads. Frame 0 is the still image, even if it is not played.
 */
#ifndef GF_IO_PNG_ANIMATION_H
#define GF_IO_PNG_ANIMATION_H

#include "io/decoder.h"

enum { GF_APNG_CONTROL_BYTES = 26, GF_APNG_SEQUENCE_BYTES = 4 };

/* Whether the chunks before the pixels announce several frames. It consumes nothing. */
bool gf_png_is_animated(gf_input *in, bool *animated, gf_error *err);

#endif
