#include "filters/mask/mask.h"
#include "filters/planes.h"

GF_INLINE void multiply(uint32_t *restrict alpha, const uint32_t *shares, int count, gf_depth depth)
{
    for (int i = 0; i < count; i++)
        alpha[i] = gf_masked(alpha[i], shares[i], depth);
}

void GF_ISA_NAME(gf_mask_cpu)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    gf_planes p, mask;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = 0; x < shape.width; x += GF_BATCH) {
            const int count = GF_MIN(GF_BATCH, shape.width - x);
            gf_load_planes(&p, &call->in, x, y, count);
            gf_load_planes(&mask, &call->with, x, y, count);
            if (!gf_has_alpha(shape.layout) && shape.depth != GF_F32) {
                memcpy(p.v[GF_ALPHA], mask.v[0], count * sizeof(uint32_t));
            } else {
                gf_complete_planes(&p, shape, count);
                GF_WITH_DEPTH(shape.depth, multiply, p.v[GF_ALPHA], mask.v[0], count);
            }
            if (gf_has_alpha(call->with.shape.layout))
                GF_WITH_DEPTH(shape.depth, multiply, p.v[GF_ALPHA], mask.v[GF_ALPHA], count);
            gf_store_planes(&p, &call->out, x, y, count);
        }
    }
}
