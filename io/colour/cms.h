/* Little CMS, which is loaded once a profile must be understood, and what its users share. */
#ifndef GF_IO_COLOUR_CMS_H
#define GF_IO_COLOUR_CMS_H

#include <lcms2_plugin.h> /* for matrices and MD5 too */

#include "core/memory.h"
#include "io/failure.h"
#include "io/library.h"
#include "io/storage.h"

/* clang-format off */
#define GF_CMS(X)                                                                                  \
    X(cmsBuildParametricToneCurve) X(cmsBuildTabulatedToneCurve16) X(cmsChannelsOf)                \
    X(cmsCloseProfile) X(cmsCreateGrayProfile) X(cmsCreateLab4Profile) X(cmsCreateRGBProfile)      \
    X(cmsCreateTransform) X(cmsD50_xyY) X(cmsDeleteTransform) X(cmsDeltaE) X(cmsDoTransform)       \
    X(cmsEvalToneCurveFloat) X(cmsFreeToneCurve) X(cmsGetColorSpace) X(cmsGetProfileInfo)          \
    X(cmsIsTag) X(cmsLab2XYZ) X(_cmsMAT3inverse) X(_cmsMAT3per)                                    \
    X(cmsOpenProfileFromMem) X(cmsReadTag) X(cmsReverseToneCurve)                                  \
    X(cmsSaveProfileToMem) X(cmsMLUalloc) X(cmsMLUfree) X(cmsMLUsetASCII) X(cmsWriteTag)
/* clang-format on */

typedef struct gf_cms {
    GF_CMS(GF_SYMBOL_POINTER)
} gf_cms;

bool gf_cms_load(gf_cms *cms, gf_error *err);

/* What browsers, Pillow and ImageMagick use. Between displays it is relative colorimetric. */
enum { GF_INTENT = INTENT_PERCEPTUAL };

/* The format of pixels of 1, 3 or 4 colours, in samples of 1 or 2 bytes, or floats of 4. */
GF_INLINE cmsUInt32Number gf_cms_format(int colors, int bytes)
{
    const int space = colors == 1 ? PT_GRAY : colors == 3 ? PT_RGB : PT_CMYK;
    return COLORSPACE_SH(space) | CHANNELS_SH(colors) | BYTES_SH(bytes) | FLOAT_SH(bytes == 4);
}

/* Succeeds with NULL if there is no profile, or one that colours cannot be converted from. */
bool gf_cms_parse(const gf_cms *cms, cmsHPROFILE *profile, const gf_buffer *icc, gf_error *err);

/* A profile for grey or RGB, whatever `icc` holds: see gf_profile_fit. NULL is sRGB. */
cmsHPROFILE gf_cms_open(const gf_cms *cms, const gf_buffer *icc, int colors, gf_error *err);

cmsToneCurve *gf_cms_srgb_curve(const gf_cms *cms);

/* Grey, or RGB with these primaries, or sRGB's for NULL. It takes over the curve, which may be
 * NULL. */
cmsHPROFILE gf_cms_create(const gf_cms *cms, cmsToneCurve *curve, const gf_chromaticities *given,
                          int colors);

/* Fills an empty buffer. */
bool gf_cms_save(const gf_cms *cms, cmsHPROFILE profile, gf_buffer *icc, gf_error *err);

bool gf_cms_compare(const gf_cms *cms, cmsHPROFILE a, cmsHPROFILE b, bool *same, gf_error *err);

#define gf_fail_cms(err) gf_fail_no_memory_in(err, "Little CMS")

#endif
