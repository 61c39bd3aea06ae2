/*
 * ICC profiles, as the bytes that files hold. An empty one is sRGB, and so is one that Little CMS
 * can make no sense of.
 */
#ifndef GF_IO_COLOUR_PROFILE_H
#define GF_IO_COLOUR_PROFILE_H

#include "core/memory.h"

GF_BEGIN_C

/* By its header alone: 1 for grey, 3 for RGB, 4 for CMYK, or 0 if it is none of those. */
int gf_profile_colors(const gf_buffer *icc);

/* The profile's own description in UTF-8, cut to fit; empty if it has none. */
bool gf_profile_name(const gf_buffer *icc, char *name, size_t size, gf_error *err);

/* Whether values of so many colours look alike under both. NULL is sRGB. */
bool gf_same_profile(const gf_buffer *a, const gf_buffer *b, int colors, bool *same, gf_error *err);

/*
 * Follows an image from colour to grey, or back. The new profile has the old one's tone curve, so
 * that greys keep their look without a conversion, and is empty if that is sRGB's curve.
 */
bool gf_profile_fit(gf_buffer *icc, int colors, gf_error *err);

GF_END_C

#endif
