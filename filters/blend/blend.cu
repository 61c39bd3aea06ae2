#include "device/launch.cuh"
#include "filters/blend/blend.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 256;

// Pixels that a thread takes: at least 12 bytes' worth.
__host__ __device__ constexpr int thread_pixels(int channels, gf_depth depth)
{
    return (channels == 1 ? 16 : channels == 2 ? 8 : 4) >> depth;
}

// Plain "over". BASE and TOP are the images' channel counts.
template <gf_depth DEPTH, int BASE, int TOP>
__global__ __launch_bounds__(THREADS) void over(gf_view in, gf_view with, gf_view out,
                                                gf_blend_args args)
{
    constexpr int PIXELS = thread_pixels(BASE, DEPTH), BASE_BYTES = BASE << DEPTH,
                  TOP_BYTES = TOP << DEPTH;
    constexpr int BASE_WORDS = PIXELS * BASE_BYTES / 4, TOP_WORDS = PIXELS * TOP_BYTES / 4;
    constexpr gf_blend_kind KIND = {DEPTH, BASE > 2 ? 3 : 1, BASE % 2 == 0, TOP % 2 == 0, GF_OVER};
    __shared__ Stage<BASE_WORDS> stages[THREADS / WARP];
    const int x = (blockIdx.x * THREADS + threadIdx.x) * PIXELS, u = x - args.x;
    const int y = out.top + blockIdx.y, v = y - args.y;

    Words<BASE_WORDS> base = {};
    if (x < out.shape.width)
        base = load<BASE_WORDS>(gf_row(&in, y) + x * BASE_BYTES);
    if (u > -PIXELS && u < with.shape.width && v >= 0 && v < with.shape.height) {
        const auto top = load_unaligned<TOP_WORDS>(gf_row(&with, v) + u * TOP_BYTES);
        const auto covered = [&](int k) { return unsigned(u + k) < unsigned(with.shape.width); };
        float below[PIXELS * BASE], above[TOP];
#pragma unroll
        for (int k = 0; k < PIXELS; k++) {
            for (int c = 0; c < BASE; c++)
                below[k * BASE + c] = base.template value<DEPTH>(k * BASE + c);
            for (int c = 0; c < TOP; c++)
                above[c] = top.template value<DEPTH>(k * TOP + c);
            gf_blend_pixel(below + k * BASE, above, covered(k) ? args.opacity : 0.0f, KIND);
        }
        // An opacity of 0 would not keep a float's bits beside a NaN.
        const auto blended = pack_values<BASE_WORDS, DEPTH>([&](int i) { return below[i]; });
        base = make_words<BASE_WORDS>([&](int i) {
            return DEPTH != GF_F32 || covered(i / BASE) ? blended.word[i] : base.word[i];
        });
    }
    store_together(gf_row(&out, y), x * BASE_BYTES, out.shape.width * BASE_BYTES, base,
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

template <gf_depth DEPTH, int BASE>
void launch_over(const gf_call *call)
{
    constexpr int COLORS = BASE > 2 ? 3 : 1;
    const auto kernel = gf_has_alpha(call->with.shape.layout) ? over<DEPTH, BASE, COLORS + 1>
                                                              : over<DEPTH, BASE, COLORS>;
    launch(call, kernel,
           grid_over(call, call->out.shape.width, THREADS * thread_pixels(BASE, DEPTH)), THREADS,
           call->in, call->with, call->out, args_of<gf_blend_args>(call));
}

} // namespace

void gf_blend_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_blend_args>(call);
    const gf_shape shape = call->out.shape;
    if (args.mode != GF_OVER || (call->group && shape.depth != GF_U8))
        return for_each_item(call, shape.width, BlendPixels{call->in, call->with, call->out, args});

    with_depth(shape, [&](auto depth) {
        with_channels(shape, [&](auto channels) {
            launch_over<decltype(depth)::value, decltype(channels)::value>(call);
        });
    });
}
