#include "io/gpu/walk.h"

static void gf_walk_stretches_ref(const gf_call *call)
{
    const gf_walk_args *args = call->step->args;
    for (int i = 0; i < args->count; i++)
        ((gf_finding *)call->out.data)[i] = gf_walk_stretch(args, call->in.data, i);
}

const gf_kernels gf_walk_stretches = {GF_CODEC_KERNELS(gf_walk_stretches)};
