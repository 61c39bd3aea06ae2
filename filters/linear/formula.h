/*
 * The arithmetic that every implementation equals. The including file first defines GF_REAL_BITS
 * as 32 or 64.
 *
 * Samples become terms. A column's sum starts at zero and takes its terms from the top; the grid's
 * starts at the offset and takes column sums in reading order. Then the pixel is finished.
 */
#ifndef GF_FILTERS_LINEAR_FORMULA_H
#define GF_FILTERS_LINEAR_FORMULA_H

#include "filters/linear/linear.h"

#if GF_REAL_BITS == 64
typedef double gf_real;
#else
typedef float gf_real;
#endif

/* Floats are fused, which halves a GPU's work and which any CPU can emulate. Doubles are not. */
GF_INLINE gf_real gf_add_product(gf_real sum, gf_real weight, gf_real term)
{
    return GF_REAL_BITS == 32 ? fmaf((float)weight, (float)term, (float)sum) : sum + weight * term;
}

/* Times an alpha value, this gives its opacity, which for opaque is exactly 1. */
GF_INLINE gf_real gf_opacity_scale(gf_depth depth)
{
    return 1 / (gf_real)gf_full_value(depth);
}

/*
 * Turns a pixel's values into terms. A blur's weights add up to exactly 1, so opaque pixels are
 * multiplied here, and later divided, by exactly 1.
 */
GF_INLINE void gf_linear_terms(gf_real *pixel, int channels, gf_linear_mode mode, gf_depth depth)
{
    if (!gf_linear_weighted(mode, channels))
        return;
    const gf_real opacity = pixel[channels - 1] *= gf_opacity_scale(depth);
    for (int c = 0; c < channels - 1; c++)
        pixel[c] = depth == GF_F32 && opacity == 0 ? 0 : pixel[c] * opacity; /* hides NaN too */
}

/* Whether gf_linear_finish() looks at the input pixel. */
GF_INLINE bool gf_linear_needs_center(gf_linear_mode mode, int channels)
{
    return mode == GF_SHARPEN || (mode == GF_CORRELATE && channels % 2 == 0);
}

/* Turns a pixel's sums into values. `center` holds the terms of the input pixel. */
GF_INLINE void gf_linear_finish(gf_real *sums, const gf_real *center, int channels,
                                gf_linear_mode mode, gf_real amount, gf_depth depth)
{
    const int last = channels - 1;
    for (int c = 0; mode == GF_SHARPEN && c < channels; c++)
        sums[c] = gf_add_product(center[c], amount, center[c] - sums[c]);

    if (gf_linear_weighted(mode, channels)) {
        const gf_real opacity = sums[last], alpha = opacity * gf_full_value(depth);
        const bool visible = depth == GF_F32 ? alpha != 0 : alpha >= 0.5f;
        const gf_real inverse = 1 / (visible ? opacity : 1); /* which float alpha may overflow */
        for (int c = 0; c < last; c++)
            sums[c] = !visible ? 0 : depth == GF_F32 ? sums[c] / opacity : sums[c] * inverse;
        sums[last] = visible ? alpha : 0;
    } else if (channels % 2 == 0) {
        sums[last] = center[last];
    }
}

#endif
