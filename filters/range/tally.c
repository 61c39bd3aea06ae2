#include "filters/range/tally.h"

void gf_tally_ref(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const gf_range_tally tally = gf_tally_pixels(gf_row(&call->in, y), call->in.shape, 0, 1);
        memcpy(gf_row(&call->out, y), &tally, sizeof tally);
    }
}

gf_step gf_tally_step(gf_shape in)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_tally)};
    const gf_shape out = {sizeof(gf_range_tally), in.height, GF_GRAY, GF_U8};
    return (gf_step){.kernels = &kernels, .in = in, .out = out};
}
