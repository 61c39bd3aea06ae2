// A thread parses a subsequence. There are few threads and each runs long, so blocks are of one
// warp.
#include "device/launch.cuh"
#include "io/jpeg/gpu/sync.h"

namespace
{

constexpr int THREADS = 32;

__global__ void synchronise(gf_sync_args args, const uint8_t *__restrict__ input,
                            gf_sync_result *results)
{
    const int index = blockIdx.x * THREADS + threadIdx.x;
    if (index < args.count)
        results[index] = gf_sync_subsequence(&args, input, index);
}

} // namespace

void gf_huffman_sync_cuda(const gf_call *call)
{
    const auto &args = gf::args_of<gf_sync_args>(call);
    gf::launch(call, synchronise, GF_DIV_UP(args.count, THREADS), THREADS, args, call->in.data,
               reinterpret_cast<gf_sync_result *>(call->out.data));
}
