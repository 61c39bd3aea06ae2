#include "io/jpeg/gpu/sync.h"

static void gf_huffman_sync_ref(const gf_call *call)
{
    const gf_sync_args *args = call->step->args;
    const gf_subsequence *subsequences = (const gf_subsequence *)call->in.data;
    gf_sync_result *results = (gf_sync_result *)call->out.data;
    for (int i = 0; i < args->count; i++)
        results[i] =
            gf_sync_subsequence(call->table, args->units, call->with.data, subsequences[i]);
}

static void gf_huffman_index_ref(const gf_call *call)
{
    const gf_sync_args *args = call->step->args;
    const gf_sync_point *points = (const gf_sync_point *)call->in.data;
    gf_block_start *starts = (gf_block_start *)call->out.data;
    for (int i = 0; i < args->count; i++)
        gf_parse_codes(call->table, args->units, call->with.data, points[i],
                       starts + points[i].block);
}

const gf_kernels gf_huffman_sync = {GF_CODEC_KERNELS(gf_huffman_sync)},
                 gf_huffman_index = {GF_CODEC_KERNELS(gf_huffman_index)};
