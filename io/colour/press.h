/*
 * Converts 16-bit CMYK to sRGB under a profile that is curves, a grid of Lab colours, and curves,
 * as those of presses are. Little CMS is either slow at that depth, or resamples the grid coarsely.
 */
#ifndef GF_IO_COLOUR_PRESS_H
#define GF_IO_COLOUR_PRESS_H

#include "core/image.h"
#include "io/colour/cms.h"

typedef struct gf_press gf_press;

/*
 * `exact` is Little CMS's own conversion, to pixels of `layout` from inks with or without alpha to
 * match. The result is released with free(). It is NULL, though this succeeds, unless it gives the
 * same colours on a sample of inks.
 */
bool gf_press_open(const gf_cms *cms, gf_press **result, cmsHPROFILE profile, cmsHPROFILE srgb,
                   cmsHTRANSFORM exact, gf_layout layout, bool inverted, gf_error *err);

/* Alpha is left unwritten. */
void gf_press_run(const gf_press *press, void *to, const void *from, int width);

#endif
