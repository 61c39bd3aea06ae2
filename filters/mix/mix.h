/* The weighted sum of two images: the formula that every implementation equals. */
#ifndef GF_FILTERS_MIX_H
#define GF_FILTERS_MIX_H

#include "core/step.h"

GF_BEGIN_C

typedef struct gf_mix_args {
    float a, b;
    float offset; /* on the scale of the samples */
} gf_mix_args;

GF_DECLARE_KERNELS(gf_mix);

GF_INLINE float gf_mix_value(float a, float b, gf_mix_args args)
{
    return args.a * a + args.b * b + args.offset;
}

GF_INLINE void gf_mix_row(const gf_call *call, int y, gf_depth depth)
{
    const gf_mix_args args = *(const gf_mix_args *)call->step->args;
    const uint8_t *a = gf_row(&call->in, y), *b = gf_row(&call->with, y);
    uint8_t *out = gf_row(&call->out, y);
    const int samples = gf_row_samples(call->out.shape);
    for (int i = 0; i < samples; i++)
        gf_store_value(out, i, depth,
                       gf_mix_value(gf_load_value(a, i, depth), gf_load_value(b, i, depth), args));
}

GF_END_C

#endif
