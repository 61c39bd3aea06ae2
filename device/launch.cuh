// Choosing a kernel's template arguments at run time, and launching it on a call's stream.
#ifndef GF_DEVICE_LAUNCH_CUH
#define GF_DEVICE_LAUNCH_CUH

#include <type_traits>

#include <cuda_runtime.h>

#include "core/step.h"

namespace gf
{

// Calls `body` with `value` as a compile-time constant, which must be one of those listed.
template <auto... VALUES, class T, class Body>
void with_constant(T value, Body body)
{
    ((value == VALUES ? body(std::integral_constant<decltype(VALUES), VALUES>()) : void()), ...);
}

template <class Body>
void with_depth(gf_shape shape, Body body)
{
    with_constant<GF_U8, GF_U16, GF_F32>(shape.depth, body);
}

template <class Body>
void with_channels(gf_shape shape, Body body)
{
    with_constant<1, 2, 3, 4>(gf_channels(shape.layout), body);
}

template <class Args>
const Args &args_of(const gf_call *call)
{
    return *static_cast<const Args *>(call->step->args);
}

// Blocks that cover the call's output: `items` across, in tiles of `tile_items` by `tile_rows`.
inline dim3 grid_over(const gf_call *call, size_t items, int tile_items, int tile_rows = 1)
{
    return dim3(GF_DIV_UP(items, tile_items),
                GF_DIV_UP(call->out.bottom - call->out.top, tile_rows));
}

// The device collects any error.
template <class Kernel, class... Args>
void launch(const gf_call *call, Kernel kernel, dim3 grid, dim3 block, Args... args)
{
    kernel<<<grid, block, 0, static_cast<cudaStream_t>(call->stream)>>>(args...);
}

template <class Body>
__global__ void each_item_kernel(int items, int top, Body body)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < items)
        body(i, top + blockIdx.y);
}

// The plain way: a thread runs `body(i, y)` for each of `items` in each output row.
template <class Body>
void for_each_item(const gf_call *call, int items, Body body)
{
    const int threads = GF_MIN(GF_ROUND_UP(items, 32), 256);
    launch(call, each_item_kernel<Body>, grid_over(call, items, threads), threads, items,
           call->out.top, body);
}

} // namespace gf

#endif
