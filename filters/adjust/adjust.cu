#include "filters/adjust/adjust.h"
#include "filters/pixelwise.cuh"

namespace
{

using namespace gf;

template <class F, int MATRICES>
struct Adjust : GroupBody<F> {
    static constexpr int GROUPS = F::BYTES == 3 ? 8 : GroupBody<F>::GROUPS;
    gf_adjust_args args;

    // Sample `i` times the gain. (2^23 + level) * gain - 2^23 * gain rounds once, as that does.
    __device__ float scaled(const typename F::Group &group, int i) const
    {
        if constexpr (F::DEPTH != GF_U8)
            return group.template value<F::DEPTH>(i) * args.gain;
        else
            return __fmaf_rn(
                __uint_as_float(__byte_perm(group.word[i / 4], 0x4B000000, 0x7440 + i % 4)),
                args.gain, -0x1p23f * args.gain);
    }

    __device__ typename F::Group operator()(const typename F::Group &group, int, int) const
    {
        return F::group([&](int k) {
            float v[3];
#pragma unroll
            for (int c = 0; c < 3; c++)
                v[c] = scaled(group, k * F::CHANNELS + gf_channel_position(F::LAYOUT, c));
            gf_adjust_colors(v, &args, MATRICES, F::DEPTH);
            gf_rgba pixel = F::pixel(group, k);
#pragma unroll
            for (int c = 0; c < 3; c++)
                pixel.v[c] = gf_adjust_bits(v[c], F::DEPTH);
            return pixel;
        });
    }
};

} // namespace

void gf_adjust_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_adjust_args>(call);
    with_format(call->in.shape, [&](auto format) {
        with_constant<0, 1, 2>(args.matrix_count, [&](auto matrices) {
            using F = decltype(format);
            constexpr int MATRICES = decltype(matrices)::value;
            // Grey has no matrix, and integers without one have a table instead.
            if constexpr (MATRICES > 0 ? F::COLORS == 3 : F::DEPTH == GF_F32)
                map_groups(call, Adjust<F, MATRICES>{{call->in}, args});
        });
    });
}
