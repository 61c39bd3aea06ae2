#include "io/jpeg/gpu/blocks.h"

static void gf_decode_blocks_ref(const gf_call *call)
{
    const gf_decode_blocks_args *args = call->step->args;
    int16_t block[GF_JPEG_BLOCK];
    for (int i = 0; i < args->count; i++)
        gf_decode_subsequence(call->out.data, args, call->in.data, i, block);
}

const gf_kernels gf_decode_blocks = {GF_CODEC_KERNELS(gf_decode_blocks)};
