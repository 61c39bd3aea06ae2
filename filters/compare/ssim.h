/*
 * The structural similarity of Wang, Bovik, Sheikh and Simoncelli (2004), for each pixel's window.
 *
 * It is worked out from the sum and the difference of the two greys. What it hangs on, the variance
 * of the difference, is then no small remainder of large numbers, and floats are precise enough.
 * Windows are summed down each column first and then across, in rising order.
 */
#ifndef GF_FILTERS_COMPARE_SSIM_H
#define GF_FILTERS_COMPARE_SSIM_H

#include "filters/compare/pixels.h"
#include "filters/plan.h"

GF_BEGIN_C

enum { GF_SSIM_RADIUS = 5, GF_SSIM_TAPS = 2 * GF_SSIM_RADIUS + 1 };

typedef struct gf_ssim_args {
    float weights[GF_SSIM_TAPS];
} gf_ssim_args;

GF_DECLARE_KERNELS(gf_ssim);

/* Plans a grey image of floats. Windows that reach outside the image repeat its border. */
bool gf_plan_ssim(gf_plan *plan, const gf_view *b, gf_error *err);

typedef struct gf_moments {
    float sum, difference, sum_squared, difference_squared;
} gf_moments;

GF_INLINE gf_moments gf_moments_of(float sum, float difference)
{
    const gf_moments m = {sum, difference, sum * sum, difference * difference};
    return m;
}

GF_INLINE gf_moments gf_moments_at(const uint8_t *a, const uint8_t *b, int x, gf_storage s)
{
    const float p = gf_gray_on_white(gf_rgba_at(a, x, s), s.depth);
    const float q = gf_gray_on_white(gf_rgba_at(b, x, s), s.depth);
    return gf_moments_of(p + q, p - q);
}

GF_INLINE void gf_moments_add(gf_moments *total, float weight, gf_moments m)
{
    total->sum += weight * m.sum;
    total->difference += weight * m.difference;
    total->sum_squared += weight * m.sum_squared;
    total->difference_squared += weight * m.difference_squared;
}

GF_INLINE float gf_ssim_of(gf_moments window)
{
    const float c1 = 6.5025f, c2 = 58.5225f; /* (0.01 * 255)^2 and (0.03 * 255)^2 */
    const gf_moments mean = gf_moments_of(window.sum, window.difference);
    const float sum_variance = window.sum_squared - mean.sum_squared;
    const float variance = window.difference_squared - mean.difference_squared;
    const float luminance =
        1.0f - mean.difference_squared / (0.5f * (mean.sum_squared + mean.difference_squared) + c1);
    return luminance * (1.0f - variance / (0.5f * (sum_variance + variance) + c2));
}

GF_END_C

#endif
