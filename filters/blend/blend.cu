#include "device/launch.cuh"
#include "filters/blend/blend.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 256;

// Pixels that a thread takes: at least 12 bytes' worth.
__host__ __device__ constexpr int thread_pixels(int channels)
{
    return channels == 1 ? 16 : channels == 2 ? 8 : 4;
}

// Plain "over" on bytes. BASE and TOP are their channel counts.
template <int BASE, int TOP>
__global__ __launch_bounds__(THREADS) void over_bytes(gf_view in, gf_view with, gf_view out,
                                                      gf_blend_args args)
{
    constexpr int PIXELS = thread_pixels(BASE), BASE_WORDS = PIXELS * BASE / 4,
                  TOP_WORDS = PIXELS * TOP / 4;
    constexpr gf_blend_kind KIND = {GF_U8, BASE > 2 ? 3 : 1, BASE % 2 == 0, TOP % 2 == 0, GF_OVER};
    __shared__ Stage<BASE_WORDS> stages[THREADS / WARP];
    const int x = (blockIdx.x * THREADS + threadIdx.x) * PIXELS, u = x - args.x;
    const int y = out.top + blockIdx.y, v = y - args.y;

    Words<BASE_WORDS> base = {};
    if (x < out.shape.width)
        base = load<BASE_WORDS>(gf_row(&in, y) + x * BASE);
    if (u > -PIXELS && u < with.shape.width && v >= 0 && v < with.shape.height) {
        const auto top = load_unaligned<TOP_WORDS>(gf_row(&with, v) + u * TOP);
        float below[PIXELS * BASE], above[TOP];
#pragma unroll
        for (int k = 0; k < PIXELS; k++) {
            for (int c = 0; c < BASE; c++)
                below[k * BASE + c] = base.template value<GF_U8>(k * BASE + c);
            for (int c = 0; c < TOP; c++)
                above[c] = top.template value<GF_U8>(k * TOP + c);
            const bool covered = unsigned(u + k) < unsigned(with.shape.width);
            gf_blend_pixel(below + k * BASE, above, covered ? args.opacity : 0.0f, KIND);
        }
        base = pack_values<BASE_WORDS, GF_U8>([&](int i) { return below[i]; });
    }
    store_together(gf_row(&out, y), x * BASE, out.shape.width * BASE, base,
                   stages[threadIdx.x / WARP]);
}

struct BlendPixels {
    gf_view in, with, out;
    gf_blend_args args;

    __device__ void operator()(int x, int y) const
    {
        gf_blend_at(&out, &in, &with, x, y, args);
    }
};

} // namespace

void gf_blend_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_blend_args>(call);
    const gf_shape shape = call->out.shape;
    if (shape.depth != GF_U8 || args.mode != GF_OVER)
        return for_each_item(call, shape.width, BlendPixels{call->in, call->with, call->out, args});

    with_channels(shape, [&](auto channels) {
        constexpr int BASE = channels, COLORS = BASE > 2 ? 3 : 1;
        const auto kernel = gf_has_alpha(call->with.shape.layout) ? over_bytes<BASE, COLORS + 1>
                                                                  : over_bytes<BASE, COLORS>;
        launch(call, kernel, grid_over(call, shape.width, THREADS * thread_pixels(BASE)), THREADS,
               call->in, call->with, call->out, args);
    });
}
