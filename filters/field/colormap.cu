#include "filters/field/colormap.h"
#include "filters/pixelwise.cuh"

namespace
{

using namespace gf;

__shared__ uint32_t near_palette[GF_PALETTE_SIZE];

template <class F, int COLORS>
struct MapColors : GroupBody<F> {
    static constexpr int CHANNELS = COLORS + F::ALPHA;
    gf_range range;
    const uint32_t *palette;

    __device__ void prepare() const
    {
#pragma unroll
        for (int i = 0; i < GF_PALETTE_SIZE; i += PIXELWISE_THREADS)
            near_palette[i + threadIdx.x] = __ldg(palette + i + threadIdx.x);
        __syncthreads();
    }

    __device__ Words<CHANNELS> operator()(const typename F::Group &group, int, int) const
    {
        const auto colors = make_words<GROUP>([&](int k) {
            const gf_rgba pixel = F::pixel(group, k);
            const uint32_t color =
                near_palette[gf_colormap_entry(pixel, range, F::COLORS, F::DEPTH)];
            return F::ALPHA ? color | gf_change_depth(pixel.v[GF_ALPHA], GF_U8, F::DEPTH) << 24
                            : color;
        });
        return shuffle<CHANNELS>(colors, [](int i) {
            return i / CHANNELS * 4 + (i % CHANNELS < COLORS ? i % CHANNELS : GF_ALPHA);
        });
    }
};

} // namespace

void gf_colormap_cuda(const gf_call *call)
{
    with_format(call->in.shape, [&](auto format) {
        with_constant<1, 3>(gf_colors(call->out.shape.layout), [&](auto colors) {
            map_groups(call, MapColors<decltype(format), decltype(colors)::value>{
                                 {call->in},
                                 args_of<gf_colormap_args>(call).range,
                                 static_cast<const uint32_t *>(call->table)});
        });
    });
}
