#include "io/jpeg/gpu/blocks.h"

static void transform(const gf_call *call, int index, gf_jpeg_levels levels)
{
    const gf_jpeg_frame *frame = call->step->args;
    if (!gf_transform_block(call->out.data, frame, index / frame->units.blocks,
                            index % frame->units.blocks, levels))
        *(bool *)call->scratch = true;
}

static void gf_decode_blocks_ref(const gf_call *call)
{
    const gf_jpeg_units units = ((const gf_jpeg_frame *)call->step->args)->units;
    const gf_huffman_tables *tables = call->table;
    for (int i = 0; i < units.count * units.blocks; i++) {
        gf_jpeg_levels levels;
        gf_decode_levels(&levels, &tables->of[1][i % units.blocks >= units.lumas], call->with.data,
                         ((const gf_block_start *)call->in.data)[i]);
        transform(call, i, levels);
    }
}

static void gf_transform_blocks_ref(const gf_call *call)
{
    const gf_jpeg_units units = ((const gf_jpeg_frame *)call->step->args)->units;
    for (int i = 0; i < units.count * units.blocks; i++)
        transform(call, i, gf_signed_levels(((const gf_jpeg_levels *)call->in.data)[i]));
}

const gf_kernels gf_decode_blocks = {GF_CODEC_KERNELS(gf_decode_blocks)},
                 gf_transform_blocks = {GF_CODEC_KERNELS(gf_transform_blocks)};
