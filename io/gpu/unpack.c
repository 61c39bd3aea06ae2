#include "io/gpu/unpack.h"

static void gf_unpack_stretches_ref(const gf_call *call)
{
    const gf_unpack_args *args = call->step->args;
    int16_t block[GF_JPEG_BLOCK];
    for (int i = 0; i < args->count; i++)
        gf_unpack_stretch(call->out.data, args, call->in.data, i, block);
}

const gf_kernels gf_unpack_stretches = {GF_CODEC_KERNELS(gf_unpack_stretches)};
