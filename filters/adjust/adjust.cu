#include "filters/adjust/adjust.h"
#include "filters/pixelwise.cuh"

namespace
{

using namespace gf;

template <class F, gf_adjust_kind KIND>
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
        float results[GROUP][3];
#pragma unroll
        for (int k = 0; k < GROUP; k++) {
#pragma unroll
            for (int c = 0; c < 3; c++)
                results[k][c] = scaled(group, k * F::CHANNELS + gf_channel_position(F::LAYOUT, c));
            gf_adjust_colors(results[k], &args, KIND, F::DEPTH);
        }
        const auto sample = [&](int i) -> uint32_t {
            const int c = gf_stored_channel(F::LAYOUT, i % F::CHANNELS);
            if (c == GF_ALPHA)
                return group.template sample<F::DEPTH>(i);
            const float result = results[i / F::CHANNELS][c % 3];
            return F::DEPTH == GF_F32 ? gf_canonical_bits(result) : __float2int_rz(result);
        };
        if constexpr (F::DEPTH == GF_F32)
            return make_words<F::BYTES>(sample);
        else
            return pack_saturated<F::BYTES, F::DEPTH>(sample);
    }
};

} // namespace

void gf_adjust_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_adjust_args>(call);
    with_format(call->in.shape, [&](auto format) {
        with_constant<GF_TONE_ONLY, GF_ONE_MATRIX, GF_BOOST_AND_MATRIX>(args.kind, [&](auto kind) {
            using F = decltype(format);
            constexpr gf_adjust_kind KIND = decltype(kind)::value;
            // Only the kinds that planning gives each format.
            if constexpr ((F::COLORS == 3 || KIND == GF_TONE_ONLY) &&
                          KIND != (F::DEPTH == GF_F32 ? GF_BOOST_AND_MATRIX : GF_TONE_ONLY))
                map_groups(call, Adjust<F, KIND>{{call->in}, args});
        });
    });
}
