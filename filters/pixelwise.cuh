// A kernel for steps that make each pixel from the one in its place, moving whole words.
#ifndef GF_FILTERS_PIXELWISE_CUH
#define GF_FILTERS_PIXELWISE_CUH

#include "device/launch.cuh"
#include "filters/rgba.h"
#include "filters/words.cuh"

namespace gf
{

// A layout and a depth as constants, and the GROUP of such pixels that a thread takes at once.
template <gf_layout LAYOUT_, gf_depth DEPTH_>
struct PixelFormat {
    static constexpr gf_layout LAYOUT = LAYOUT_;
    static constexpr gf_depth DEPTH = DEPTH_;
    static constexpr bool ALPHA = LAYOUT % 2;
    static constexpr int COLORS = LAYOUT < GF_RGB ? 1 : 3, CHANNELS = COLORS + ALPHA;
    static constexpr int BYTES = CHANNELS << DEPTH;
    using Group = Words<BYTES>;

    __device__ static Group read(const gf_view &view, int x, int y)
    {
        return load<BYTES>(gf_row(&view, y) + unsigned(x) * BYTES);
    }

    __device__ static gf_rgba pixel(const Group &group, int k)
    {
        gf_rgba p;
#pragma unroll
        for (int c = 0; c < 4; c++) {
            const int position = gf_channel_position(LAYOUT, c);
            p.v[c] = position < 0 ? gf_full_sample(DEPTH)
                                  : group.template sample<DEPTH>(k * CHANNELS + position);
        }
        return p;
    }

    // The group of pixels `at(0)`, `at(1)` and so on.
    template <class At>
    __device__ static Group group(At at)
    {
        gf_rgba pixels[GROUP];
#pragma unroll
        for (int k = 0; k < GROUP; k++)
            pixels[k] = at(k);
        return pack<BYTES, DEPTH>(
            [&](int i) { return pixels[i / CHANNELS].v[gf_stored_channel(LAYOUT, i % CHANNELS)]; });
    }
};

// Calls `body` with the shape's PixelFormat, if its depth is one of those listed.
template <gf_depth... DEPTHS, class Body>
void with_format_among(gf_shape shape, Body body)
{
    with_constant<GF_GRAY, GF_GRAYA, GF_RGB, GF_RGBA, GF_BGR, GF_BGRA>(
        shape.layout, [&](auto layout) {
            with_constant<DEPTHS...>(shape.depth, [&](auto depth) {
                body(PixelFormat<decltype(layout)::value, decltype(depth)::value>());
            });
        });
}

template <class Body>
void with_format(gf_shape shape, Body body)
{
    with_format_among<GF_U8, GF_U16, GF_F32>(shape, body);
}

// What map_groups() asks of its body, besides `(group, x, y)`, which gives the output's words.
// The last group of a row may reach beyond its end.
template <class Format>
struct GroupBody {
    static constexpr int GROUPS = Format::BYTES == 1 ? 8 : Format::BYTES <= 4 ? 4 : 2;
    gf_view in;

    __device__ typename Format::Group read(int x, int y) const
    {
        return Format::read(in, x, y);
    }

    // Every thread of a block calls it, while its pixels are on their way.
    __device__ void prepare() const
    {
    }
};

constexpr int PIXELWISE_THREADS = 128;

// A warp's groups lie side by side, so that each load is one run of memory.
template <class Body>
__global__
__launch_bounds__(PIXELWISE_THREADS) void map_groups_kernel(gf_view out,
                                                            const __grid_constant__ Body body)
{
    using Input = decltype(body.read(0, 0));
    constexpr int GROUPS = Body::GROUPS, SPAN = WARP * GROUP;
    constexpr int BYTES = sizeof(body(Input(), 0, 0)) / GROUP;
    __shared__ Stage<BYTES> stages[PIXELWISE_THREADS / WARP];
    const int y = out.top + blockIdx.y, width = out.shape.width;
    const int first = (blockIdx.x * PIXELWISE_THREADS + threadIdx.x) / WARP * GROUPS * SPAN;
    const auto start = [&](int g) { return first + g * SPAN + int(threadIdx.x % WARP) * GROUP; };
    const auto inside = [&](int g) { return start(g) < width ? start(g) : 0; };

    Input inputs[GROUPS];
#pragma unroll
    for (int g = 0; g < GROUPS; g++)
        inputs[g] = body.read(inside(g), y);
    body.prepare();
    if (first >= width)
        return;
#pragma unroll
    for (int g = 0; g < GROUPS; g++)
        store_together(gf_row(&out, y), start(g) * BYTES, width * BYTES,
                       body(inputs[g], inside(g), y), stages[threadIdx.x / WARP]);
}

template <class Body>
void map_groups(const gf_call *call, Body body)
{
    launch(call, map_groups_kernel<Body>,
           grid_over(call, call->out.shape.width, PIXELWISE_THREADS * Body::GROUPS * GROUP),
           PIXELWISE_THREADS, call->out, body);
}

} // namespace gf

#endif
