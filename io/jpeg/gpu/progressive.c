#include "io/jpeg/gpu/progressive.h"

static void gf_progressive_ref(const gf_call *call)
{
    const gf_progressive_args *args = call->step->args;
    memset(call->out.data, 0, gf_progressive_bytes(args->units));
    for (int sequence = 0; sequence < GF_JPEG_SEQUENCES; sequence++)
        if (!gf_decode_sequence(*args, (const gf_progressive_scan *)call->in.data, sequence,
                                call->with.data, call->table, (gf_jpeg_levels *)call->out.data))
            *(bool *)call->scratch = true;
}

const gf_kernels gf_progressive = {GF_CODEC_KERNELS(gf_progressive)};
