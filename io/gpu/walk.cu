// A thread walks a stretch. There are few threads and each runs long, so blocks are of one warp.
#include "core/launch.cuh"
#include "io/gpu/walk.h"

namespace
{

constexpr int THREADS = 32;

__global__ void walk(gf_walk_args args, const uint8_t *__restrict__ input, gf_finding *findings)
{
    const int index = blockIdx.x * THREADS + threadIdx.x;
    if (index < args.count)
        findings[index] = gf_walk_stretch(&args, input, index);
}

} // namespace

void gf_walk_stretches_cuda(const gf_call *call)
{
    const auto &args = gf::args_of<gf_walk_args>(call);
    gf::launch(call, walk, GF_DIV_UP(args.count, THREADS), THREADS, args, call->in.data,
               reinterpret_cast<gf_finding *>(call->out.data));
}
