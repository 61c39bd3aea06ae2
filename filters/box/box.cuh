// What the box blur's CUDA files share.
#ifndef GF_FILTERS_BOX_CUH
#define GF_FILTERS_BOX_CUH

#include "filters/box/box.h"

namespace gf
{

// gf_box_weighted_mean() on a pixel of 8-bit sums. A float estimate, made a little low, is at most
// one short of each quotient.
template <int C>
__device__ void weighted_means(uint32_t *pixel, uint32_t area, uint32_t alpha)
{
    const uint32_t weight = pixel[C - 1];
    const float inverse = __fdividef(0.999999f, float(weight));
#pragma unroll
    for (int c = 0; c < C - 1; c++) {
        const uint32_t sum = pixel[c] + weight / 2;
        const uint32_t low = __float_as_uint(__fmaf_rz(float(sum), inverse, 8388608.0f)) & 0xFF;
        pixel[c] = weight <= area / 2 ? 0 : low + (sum - low * weight >= weight);
    }
    pixel[C - 1] = alpha;
}

__device__ inline uint32_t float_mean(float sum, float alpha_sum, float area, bool weighted)
{
    return weighted ? gf_box_float_weighted_mean(sum, alpha_sum, area)
                    : gf_canonical_bits(sum / area);
}

// Any box on integers, and on floats, at a cost that does not grow with the radius.
void launch_running_box(const gf_call *call);
void launch_float_box(const gf_call *call);

} // namespace gf

#endif
