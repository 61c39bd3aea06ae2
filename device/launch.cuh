// Choosing a kernel's template arguments at run time, and launching it on a call's stream.
#ifndef GF_DEVICE_LAUNCH_CUH
#define GF_DEVICE_LAUNCH_CUH

#include <type_traits>

#include "device/launch_group.cuh"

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
    if (call->group)
        static_cast<LaunchGroup *>(call->group)->flush_for_call();
    kernel<<<grid, block, 0, static_cast<cudaStream_t>(call->stream)>>>(args...);
}

// A kernel that many images can share is a struct of its arguments, derived from this, whose
// `operator()` is the code. Its grid is 2D. BLOCKS, unless 0, should fit a multiprocessor.
template <int MOST_THREADS, int BLOCKS = 0>
struct Groupable {
    static constexpr int THREAD_BOUND = MOST_THREADS, BLOCK_BOUND = BLOCKS;
};

template <class Body>
__global__ __launch_bounds__(Body::THREAD_BOUND,
                             Body::BLOCK_BOUND) void lone_kernel(const __grid_constant__ Body body)
{
    body();
}

template <class Body>
__global__
__launch_bounds__(Body::THREAD_BOUND,
                  Body::BLOCK_BOUND) void group_kernel(const __grid_constant__ Layers<Body> layers)
{
    const auto &layer = layers.of[blockIdx.z];
    if (blockIdx.x < layer.across && blockIdx.y < layer.down)
        layer.body();
}

template <class Body>
void launch_groupable(const gf_call *call, dim3 grid, const Body &body,
                      dim3 block = Body::THREAD_BOUND)
{
    if (call->group)
        static_cast<LaunchGroup *>(call->group)->add(group_kernel<Body>, grid, block, body);
    else
        launch(call, lone_kernel<Body>, grid, block, body);
}

template <class Body>
struct EachItem : Groupable<256> {
    int items, top;
    Body body;

    __device__ void operator()() const
    {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < items)
            body(i, top + blockIdx.y);
    }
};

// The plain way: a thread runs `body(i, y)` for each of `items` in each output row.
template <class Body>
void for_each_item(const gf_call *call, int items, Body body)
{
    const int threads = items <= 64 ? 64 : 256;
    launch_groupable(call, grid_over(call, items, threads),
                     EachItem<Body>{{}, items, call->out.top, body}, threads);
}

} // namespace gf

#endif
