/* Text is shaped and drawn on the host, and then laid over the image by blend's kernels. */
#ifndef GF_FILTERS_TEXT_H
#define GF_FILTERS_TEXT_H

#include "filters/plan.h"

enum { GF_MAX_TEXT_SIZE = 4096 };

typedef struct gf_text {
    const char *string; /* UTF-8; other bytes are shown as U+FFFD */
    const char *font;   /* a family, and then any style, as in "DejaVu Serif Bold" */
    double size;        /* of the em, in pixels */
    double rgba[4];
    int gravity;
    int x, y;     /* inwards from the sides that gravity names */
    bool shorten; /* a line that is wider than the image loses its middle */
} gf_text;

bool gf_plan_text(gf_plan *plan, const gf_text *text, gf_error *err);

#endif
