// The band is first padded and turned into floats, so that a tap is one load from the cache.
#include "device/launch.cuh"
#include "filters/bilateral/bilateral.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int ROWS = 8, THREADS = ROWS * WARP, PIXELS = GF_BILATERAL_GPU_COLUMNS / WARP;

// Colours, and then alpha.
template <int COLORS>
using Pixel = std::conditional_t<COLORS == 3, float4, float2>;

__device__ void unpack(float *v, float4 p)
{
    v[0] = p.x, v[1] = p.y, v[2] = p.z, v[3] = p.w;
}

__device__ void unpack(float *v, float2 p)
{
    v[0] = v[1] = v[2] = p.x, v[3] = p.y;
}

template <int COLORS>
__global__ __launch_bounds__(THREADS) void pad(gf_view in, Pixel<COLORS> *padded, int top, int rows,
                                               int radius, gf_border border)
{
    const int u = blockIdx.x * WARP + threadIdx.x, pitch = in.shape.width + 2 * radius;
    const int row = blockIdx.y * ROWS + threadIdx.y;
    if (u >= pitch || row >= rows)
        return;
    float v[4];
    gf_bilateral_fetch(v, &in, u - radius, top + row, border);
    if constexpr (COLORS == 3)
        padded[size_t(row) * pitch + u] = {v[0], v[1], v[2], v[GF_ALPHA]};
    else
        padded[size_t(row) * pitch + u] = {v[0], v[GF_ALPHA]};
}

// A thread has a pixel in each of several warps' widths, which share the work of finding a tap.
template <int COLORS, bool ALPHA, gf_depth DEPTH>
__global__ __launch_bounds__(THREADS) void filter(gf_view in, gf_view out,
                                                  const Pixel<COLORS> *padded, int radius,
                                                  const gf_bilateral_tap *__restrict__ taps,
                                                  gf_bilateral_args args)
{
    const int x = blockIdx.x * PIXELS * WARP + threadIdx.x, row = blockIdx.y * ROWS + threadIdx.y;
    if (x >= in.shape.width || out.top + row >= out.bottom)
        return;
    const ptrdiff_t pitch = in.shape.width + 2 * radius;
    const Pixel<COLORS> *first = padded + (row + radius) * pitch + radius + x;
    float own[PIXELS][4], sums[PIXELS][4] = {};
#pragma unroll
    for (int k = 0; k < PIXELS; k++)
        unpack(own[k], __ldg(first + k * WARP));

    for (int i = 0; i < args.taps; i++) {
        const gf_bilateral_tap tap = taps[i];
        const Pixel<COLORS> *from = first + tap.dy * pitch + tap.dx;
#pragma unroll
        for (int k = 0; k < PIXELS; k++) {
            float other[4];
            unpack(other, __ldg(from + k * WARP));
            gf_bilateral_add(sums[k], own[k], other, tap.exponent, args.color_factor, COLORS, ALPHA,
                             DEPTH);
        }
    }
    in.shape.depth = DEPTH;
#pragma unroll
    for (int k = 0; k < PIXELS; k++)
        if (x + k * WARP < in.shape.width)
            gf_bilateral_store(&out, &in, x + k * WARP, out.top + row, own[k], sums[k]);
}

template <int COLORS, bool ALPHA>
void launch_both(const gf_call *call)
{
    const int radius = call->step->halo, width = call->in.shape.width;
    const int rows = call->out.bottom - call->out.top + 2 * radius;
    auto *padded = static_cast<Pixel<COLORS> *>(call->scratch);
    launch(call, pad<COLORS>, dim3(GF_DIV_UP(width + 2 * radius, WARP), GF_DIV_UP(rows, ROWS)),
           dim3(WARP, ROWS), call->in, padded, call->out.top - radius, rows, radius,
           call->step->border);
    with_depth(call->in.shape, [&](auto depth) {
        launch(call, filter<COLORS, ALPHA, decltype(depth)::value>,
               grid_over(call, width, PIXELS * WARP, ROWS), dim3(WARP, ROWS), call->in, call->out,
               padded, radius, static_cast<const gf_bilateral_tap *>(call->table),
               args_of<gf_bilateral_args>(call));
    });
}

} // namespace

void gf_bilateral_cuda(const gf_call *call)
{
    with_channels(call->in.shape, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        launch_both<(CHANNELS > 2 ? 3 : 1), CHANNELS % 2 == 0>(call);
    });
}
