/* Alpha times a mask: the formula that every kernel equals. The mask is grey, and may have alpha.
 */
#ifndef GF_FILTERS_MASK_H
#define GF_FILTERS_MASK_H

#include "core/step.h"

GF_BEGIN_C

GF_DECLARE_KERNELS(gf_mask);

/* A float `share` is kept within 0 to 1, and NaN counts as 0. */
GF_INLINE uint32_t gf_masked(uint32_t alpha, uint32_t share, gf_depth depth)
{
    const uint32_t full = gf_full_sample(depth);
    if (depth != GF_F32)
        return (alpha * share + full / 2) / full;
    const float v = gf_bits_float(share);
    return v > 0.0f ? gf_canonical_bits(gf_bits_float(alpha) * GF_MIN(v, 1.0f)) : 0;
}

GF_END_C

#endif
