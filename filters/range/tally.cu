#include "device/launch.cuh"
#include "filters/range/tally.h"

namespace
{

constexpr int THREADS = 256;

// A block takes a row.
__global__ __launch_bounds__(THREADS) void tally_rows(gf_view in, gf_view out)
{
    __shared__ gf_range_tally parts[THREADS];
    const int y = out.top + blockIdx.y, thread = threadIdx.x;
    parts[thread] = gf_tally_pixels(gf_row(&in, y), in.shape, thread, THREADS);
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (thread < half)
            gf_tally_merge(&parts[thread], &parts[thread + half]);
    }
    if (thread == 0)
        *reinterpret_cast<gf_range_tally *>(gf_row(&out, y)) = parts[0];
}

} // namespace

void gf_tally_cuda(const gf_call *call)
{
    gf::launch(call, tally_rows, gf::grid_over(call, 1, 1), THREADS, call->in, call->out);
}
