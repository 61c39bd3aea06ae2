/* Joins each file's IDAT chunks into one stream, and checks their CRCs. */
#include "io/png/chunks.h"
#include "io/png/gpu/decode_steps.h"

static void gf_png_gather_ref(const gf_call *call)
{
    const gf_png_counts *counts = call->step->args;
    const gf_png_chunk *chunks = gf_png_chunks_of(call);
    bool *rejected = call->scratch;
    for (const gf_png_chunk *chunk = chunks; chunk < chunks + counts->chunks; chunk++) {
        const uint8_t *data = call->in.data + chunk->from;
        memcpy(call->out.data + chunk->to, data, chunk->size);
        rejected[chunk->image] |= !gf_png_crc_holds(data - GF_PNG_CHUNK_HEADER);
    }
}

const gf_kernels gf_png_gather = {GF_CODEC_KERNELS(gf_png_gather)};
