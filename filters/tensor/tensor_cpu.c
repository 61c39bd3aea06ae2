#include "core/unroll.h"
#include "filters/tensor/tensor.h"

GF_INLINE void fill_row(uint8_t *restrict to, const gf_call *call, int y, gf_depth depth,
                        int channels)
{
    const int width = call->in.shape.width, height = call->in.shape.height, plane = y / height;
    const uint8_t *from = gf_row(&call->in, y % height) + plane;
    const uint32_t *table = (const uint32_t *)call->table + plane * GF_TENSOR_LEVELS;
    if (gf_makes_planes(call->step)) {
        GF_UNROLL(4)
        for (ptrdiff_t x = 0; x < width; x++)
            gf_store(to, x, depth, table[from[x * channels]]);
        return;
    }
    for (ptrdiff_t i = 0; i < width * channels; i += channels)
        for (int c = 0; c < channels; c++)
            gf_store(to, i + c, depth, table[c * GF_TENSOR_LEVELS + from[i + c]]);
}

GF_INLINE void fill_rows(const gf_call *call, gf_depth depth)
{
    for (int y = call->out.top; y < call->out.bottom; y++)
        GF_WITH_CHANNELS(gf_channels(call->in.shape.layout), fill_row, gf_row(&call->out, y), call,
                         y, depth);
}

void GF_ISA_NAME(gf_tensor_cpu)(const gf_call *call)
{
    GF_WITH_DEPTH(call->out.shape.depth, fill_rows, call);
}
