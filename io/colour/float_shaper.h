/* As shaper.h, for floats on either side. They are not clipped, so the tables are logarithmic. */
#ifndef GF_IO_COLOUR_FLOAT_SHAPER_H
#define GF_IO_COLOUR_FLOAT_SHAPER_H

#include "core/image.h"
#include "io/colour/cms.h"

typedef struct gf_float_shaper gf_float_shaper;

/* The result is released with free(). It is NULL, though this succeeds, for other profiles. */
bool gf_float_shaper_open(const gf_cms *cms, gf_float_shaper **result, cmsHPROFILE from,
                          cmsHPROFILE to, gf_error *err);

/*
 * Stops at the first pixel that has a value beyond the tables, such as a NaN, and returns how many
 * it has converted. Alpha is left unwritten.
 */
int gf_float_shaper_run(const gf_float_shaper *shaper, void *to, gf_depth depth, const void *from,
                        gf_shape row);

#endif
