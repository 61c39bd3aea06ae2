// A thread decodes a stretch. Its coefficients never leave shared memory.
#include "core/launch.cuh"
#include "io/gpu/unpack.h"

namespace
{

constexpr int THREADS = 32;

__global__ void __launch_bounds__(THREADS)
    unpack(const __grid_constant__ gf_unpack_args args, const uint8_t *__restrict__ input,
           uint8_t *__restrict__ planes)
{
    // With the padding, the threads' 16-byte loads fall in different banks.
    __shared__ __align__(16) int16_t blocks[THREADS][GF_JPEG_BLOCK + GF_JPEG_SIDE];
    const int index = blockIdx.x * THREADS + threadIdx.x;
    if (index < args.count)
        gf_unpack_stretch(planes, &args, input, index, blocks[threadIdx.x]);
}

} // namespace

void gf_unpack_stretches_cuda(const gf_call *call)
{
    const auto &args = gf::args_of<gf_unpack_args>(call);
    gf::launch(call, unpack, GF_DIV_UP(args.count, THREADS), THREADS, args, call->in.data,
               call->out.data);
}
