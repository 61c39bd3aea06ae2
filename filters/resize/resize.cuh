// What the resampler's two CUDA files share.
#ifndef GF_FILTERS_RESIZE_CUH
#define GF_FILTERS_RESIZE_CUH

#include "filters/resize/resize.h"
#include "filters/words.cuh"

namespace gf
{

// What sample `i` of four adds to a sum, before its weight.
template <gf_depth DEPTH, int C>
__device__ float resize_term(const Words<1 << DEPTH> &quad, int i)
{
    const float value = quad.template value<DEPTH>(i);
    if constexpr (C % 2 == 0) {
        const float coverage = gf_coverage(quad.template value<DEPTH>(i | (C - 1)), DEPTH);
        return i % C == C - 1 ? coverage : gf_covered(value, coverage, DEPTH);
    }
    return value;
}

// Launches its kernel and returns true, if that suits the call.
bool try_lanczos(const gf_call *call);

} // namespace gf

#endif
