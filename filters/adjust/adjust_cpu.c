#include "filters/adjust/adjust.h"
#include "filters/planes.h"

GF_INLINE void adjust_planes(gf_planes *restrict p, gf_adjust_args args, int count,
                             gf_adjust_kind kind, gf_depth depth)
{
    for (int i = 0; i < count; i++) {
        float v[3];
        for (int c = 0; c < 3; c++)
            v[c] = gf_value_of(p->v[c][i], depth) * args.gain;
        gf_adjust_colors(v, &args, kind, depth);
        for (int c = 0; c < 3; c++)
            p->v[c][i] = gf_adjust_sample(v[c], depth);
    }
}

void GF_ISA_NAME(gf_adjust_cpu)(const gf_call *call)
{
    const gf_adjust_args args = *(const gf_adjust_args *)call->step->args;
    const gf_shape shape = call->in.shape;
    gf_planes p;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = 0; x < shape.width; x += GF_BATCH) {
            const int count = GF_MIN(GF_BATCH, shape.width - x);
            gf_load_planes(&p, &call->in, x, y, count);
            if (gf_colors(shape.layout) == 1)
                gf_complete_planes(&p, shape, count);
            if (args.kind == GF_TONE_ONLY) /* integers have a table instead */
                adjust_planes(&p, args, count, GF_TONE_ONLY, GF_F32);
            else if (args.kind == GF_ONE_MATRIX)
                GF_WITH_DEPTH(shape.depth, adjust_planes, &p, args, count, GF_ONE_MATRIX);
            else
                GF_WITH_DEPTH(shape.depth, adjust_planes, &p, args, count, GF_BOOST_AND_MATRIX);
            gf_store_planes(&p, &call->out, x, y, count);
        }
    }
}
