#include "io/jpeg/gpu/sync.h"

static void gf_huffman_sync_ref(const gf_call *call)
{
    const gf_sync_args *args = call->step->args;
    for (int i = 0; i < args->count; i++)
        ((gf_sync_result *)call->out.data)[i] = gf_sync_subsequence(args, call->in.data, i);
}

const gf_kernels gf_huffman_sync = {GF_CODEC_KERNELS(gf_huffman_sync)};
