/* The colour of the area that an operation adds to an image. */
#ifndef GF_FILTERS_BACKGROUND_H
#define GF_FILTERS_BACKGROUND_H

#include "core/param.h"
#include "filters/plan.h"

GF_BEGIN_C

/* One pixel, as an image stores it. */
typedef union gf_fill {
    uint8_t bytes[16];
    uint16_t halves[8];
    float floats[4];
} gf_fill;

/* An option's colour if it is given, and else the fallback. */
gf_background gf_background_of(const gf_value *option, gf_background fallback);

/*
 * Settles the pixel for new area. Unless a background is given, that is transparent if the image
 * has alpha, and else white. If the image lacks the colour or the alpha for it, a step adds them.
 */
bool gf_plan_fill(gf_plan *plan, gf_background background, gf_fill *fill, gf_error *err);

/* Marks the plan's last step as one whose pixels are all the input's, or `fill`. */
void gf_plan_moves_or_fills(gf_plan *plan, const gf_fill *fill);

#define GF_BACKGROUND_PARAM                                                                        \
    {                                                                                              \
        "background", GF_PARAM_COLOR, "COLOUR",                                                    \
            .help = "Fills new area, which is otherwise transparent in an image with alpha, and "  \
                    "else white."                                                                  \
    }

GF_END_C

#endif
