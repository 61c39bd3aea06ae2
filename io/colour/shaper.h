/*
 * Converts 16-bit RGB between profiles that are three curves and a matrix, as those of displays and
 * editors are. Little CMS is either coarse at that depth, or evaluates every curve for every pixel.
 */
#ifndef GF_IO_COLOUR_SHAPER_H
#define GF_IO_COLOUR_SHAPER_H

#include "core/image.h"
#include "io/colour/cms.h"

typedef struct gf_shaper gf_shaper;

/* The result is released with free(). It is NULL, though this succeeds, for other profiles. */
bool gf_shaper_open(const gf_cms *cms, gf_shaper **result, cmsHPROFILE from, cmsHPROFILE to,
                    gf_error *err);

/* Both depths are integers. Alpha is left unwritten. */
void gf_shaper_run(const gf_shaper *shaper, void *to, gf_depth depth, const void *from,
                   gf_shape row);

#endif
