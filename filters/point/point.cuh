// What the two CUDA kernels that run programs share.
#ifndef GF_FILTERS_POINT_CUH
#define GF_FILTERS_POINT_CUH

#include "device/launch.cuh"
#include "filters/point/point.h"
#include "filters/words.cuh"

namespace gf
{

constexpr int POINT_THREADS = 128;

template <auto VALUE>
using Constant = std::integral_constant<decltype(VALUE), VALUE>;

// BGR is moved as RGB, with red and blue swapped in registers.
template <class Body>
__device__ void on_layout(gf_layout layout, Body body)
{
    const int channels = gf_channels(layout);
    if (channels == 3)
        body(Constant<GF_RGB>());
    else if (channels == 4)
        body(Constant<GF_RGBA>());
    else if (channels == 1)
        body(Constant<GF_GRAY>());
    else
        body(Constant<GF_GRAYA>());
}

// The first pixel of one of a thread's groups. A warp's lie side by side, so that each load is one
// run of memory.
template <int GROUPS>
__device__ int group_start(int group)
{
    const unsigned thread = blockIdx.x * POINT_THREADS + threadIdx.x;
    return (thread / WARP * GROUPS + group) * WARP * GROUP + thread % WARP * GROUP;
}

// For programs that stay at 8 bits.
void launch_byte_program(const gf_call *call);

} // namespace gf

#endif
