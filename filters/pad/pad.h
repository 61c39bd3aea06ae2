/* Puts an image on a canvas of one colour. */
#ifndef GF_FILTERS_PAD_H
#define GF_FILTERS_PAD_H

#include "filters/background.h"

GF_BEGIN_C

enum { GF_PAD_PERIOD = 48 }; /* bytes: a multiple of 16, and of every pixel's size */

typedef struct gf_pad_args {
    int x, y;                       /* of the input's top left corner, in the output */
    uint8_t pattern[GF_PAD_PERIOD]; /* the fill, repeated */
} gf_pad_args;

GF_DECLARE_KERNELS(gf_pad);

/* The image goes at (x, y) on a canvas of this size, which must hold all of it. */
bool gf_plan_pad(gf_plan *plan, int x, int y, int64_t width, int64_t height,
                 gf_background background, gf_error *err);

/* The same, against the corner or side that a gravity names. */
bool gf_plan_pad_to(gf_plan *plan, int64_t width, int64_t height, int64_t gravity,
                    gf_background background, gf_error *err);

GF_END_C

#endif
