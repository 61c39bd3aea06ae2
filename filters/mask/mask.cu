#include "filters/mask/mask.h"
#include "filters/pixelwise.cuh"

namespace
{

using namespace gf;

template <class F, class M>
struct Mask : GroupBody<F> {
    using Out = PixelFormat<gf_layout(F::LAYOUT | 1), F::DEPTH>;
    struct Input {
        typename F::Group image;
        typename M::Group mask;
    };
    gf_view with;

    __device__ Input read(int x, int y) const
    {
        return {F::read(this->in, x, y), M::read(with, x, y)};
    }

    __device__ typename Out::Group operator()(const Input &input, int, int) const
    {
        return Out::group([&](int k) {
            gf_rgba pixel = F::pixel(input.image, k);
            const gf_rgba mask = M::pixel(input.mask, k);
            uint32_t &alpha = pixel.v[GF_ALPHA];
            alpha = gf_masked(alpha, mask.v[0], F::DEPTH);
            alpha = M::ALPHA ? gf_masked(alpha, mask.v[GF_ALPHA], F::DEPTH) : alpha;
            return pixel;
        });
    }
};

} // namespace

// The order of the colours is no matter.
void gf_mask_cuda(const gf_call *call)
{
    with_depth(call->in.shape, [&](auto depth) {
        with_channels(call->in.shape, [&](auto channels) {
            with_constant<GF_GRAY, GF_GRAYA>(call->with.shape.layout, [&](auto layout) {
                constexpr gf_depth DEPTH = decltype(depth)::value;
                using F = PixelFormat<gf_layout(decltype(channels)::value - 1), DEPTH>;
                using M = PixelFormat<decltype(layout)::value, DEPTH>;
                map_groups(call, Mask<F, M>{{call->in}, call->with});
            });
        });
    });
}
