/* What this folder's files share of Little CMS. */
#ifndef GF_IO_COLOUR_CMS_H
#define GF_IO_COLOUR_CMS_H

#include <lcms2.h>

#include "core/memory.h"

/* What browsers, Pillow and ImageMagick use. Between displays it is relative colorimetric. */
enum { GF_INTENT = INTENT_PERCEPTUAL };

/* The format of pixels of 1, 3 or 4 colours, in samples of 1 or 2 bytes, or floats of 4. */
GF_INLINE cmsUInt32Number gf_cms_format(int colors, int bytes)
{
    const int space = colors == 1 ? PT_GRAY : colors == 3 ? PT_RGB : PT_CMYK;
    return COLORSPACE_SH(space) | CHANNELS_SH(colors) | BYTES_SH(bytes) | FLOAT_SH(bytes == 4);
}

/* Succeeds with NULL if there is no profile, or one that colours cannot be converted from. */
bool gf_cms_parse(cmsHPROFILE *profile, const gf_buffer *icc, gf_error *err);

/* A profile for grey or RGB, whatever `icc` holds: see gf_profile_fit. NULL is sRGB. */
cmsHPROFILE gf_cms_open(const gf_buffer *icc, int colors, gf_error *err);

bool gf_cms_compare(cmsHPROFILE a, cmsHPROFILE b, bool *same, gf_error *err);

#define gf_fail_cms(err) gf_fail(err, "out of memory in Little CMS")

#endif
