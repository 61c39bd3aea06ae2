/*
 * Affine and perspective warps. Each output pixel is mapped back into the input and interpolated.
 *
 * Shrinking is done in two parts. What the whole picture shares is left to a resize beforehand.
 * Where an output pixel still spans more than GF_WARP_SHARP input pixels, several interpolated
 * probes are averaged over the ellipse that it covers, as in anisotropic texture filtering.
 *
 * Taps beyond the input repeat its edge. The background is mixed in afterwards, by the share of the
 * output pixel that lies outside, so it neither rings nor spreads in an enlargement.
 */
#ifndef GF_FILTERS_WARP_H
#define GF_FILTERS_WARP_H

#include "filters/background.h"

GF_BEGIN_C

/* (x, y) goes to (X / W, Y / W), where (X, Y, W) is the product with (x, y, 1). */
typedef struct gf_homography {
    double m[3][3];
} gf_homography;

/* The pixels that a filter reads along each axis. */
typedef enum gf_warp_filter {
    GF_WARP_NEAREST = 1,
    GF_WARP_LINEAR = 2,
    GF_WARP_CUBIC = 4,
    GF_WARP_LANCZOS3 = 6,
} gf_warp_filter;

typedef struct gf_warp {
    gf_homography to_input; /* pixel centres lie at halves; only points with W > 0 are seen */
    int64_t width, height;  /* of the output */
    gf_warp_filter filter;
    gf_background background;
} gf_warp;

bool gf_plan_warp(gf_plan *plan, const gf_warp *warp, gf_error *err);

/* Clockwise about the centre. Unless the size is kept, the canvas grows to hold the image. */
bool gf_plan_rotate(gf_plan *plan, double degrees, bool keep_size, gf_warp_filter filter,
                    gf_background background, gf_error *err);

/* False if the matrix is singular. */
bool gf_invert_homography(const gf_homography *h, gf_homography *inverse);

extern const char *const gf_warp_filter_names[];

GF_INLINE gf_warp_filter gf_warp_filter_of(const gf_value *option)
{
    return (gf_warp_filter)GF_MAX(2 * option->integer, 1);
}

#define GF_WARP_FILTER_PARAM                                                                       \
    {                                                                                              \
        "filter", GF_PARAM_CHOICE, .help = "How pixels are interpolated.", .fallback = "cubic",    \
                                   .choices = gf_warp_filter_names                                 \
    }

GF_END_C

#endif
