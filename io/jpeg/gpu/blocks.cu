// A thread decodes a subsequence. Its coefficients never leave shared memory.
#include "device/launch.cuh"
#include "io/jpeg/gpu/blocks.h"

namespace
{

constexpr int THREADS = 32;

__global__ void __launch_bounds__(THREADS)
    decode_blocks(const __grid_constant__ gf_decode_blocks_args args,
                  const uint8_t *__restrict__ input, uint8_t *__restrict__ planes)
{
    // With the padding, the threads' 16-byte loads fall in different banks.
    __shared__ __align__(16) int16_t blocks[THREADS][GF_JPEG_BLOCK + GF_JPEG_SIDE];
    const int index = blockIdx.x * THREADS + threadIdx.x;
    if (index < args.count)
        gf_decode_subsequence(planes, &args, input, index, blocks[threadIdx.x]);
}

} // namespace

void gf_decode_blocks_cuda(const gf_call *call)
{
    const auto &args = gf::args_of<gf_decode_blocks_args>(call);
    gf::launch(call, decode_blocks, GF_DIV_UP(args.count, THREADS), THREADS, args, call->in.data,
               call->out.data);
}
