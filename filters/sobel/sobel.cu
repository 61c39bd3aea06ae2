#include <cuda_fp16.h>

#include "filters/sobel/sobel.h"
#include "filters/window.cuh"

namespace
{

using namespace gf;

// Read as half floats, the integers up to 2048 are multiples of 2^-24, and add exactly.
constexpr float HALF_UNIT = 16777216.0f;

__device__ half2 as_halves(uint32_t pair)
{
    return reinterpret_cast<half2 &>(pair);
}

// PLAIN is both directions at scale 1.
template <int C, bool PLAIN>
struct SobelBytes {
    static constexpr int RADIUS = 1, CHANNELS = C, ROWS = 8;
    gf_sobel_args args;
    gf_border border;

    struct Row {
        half2 slope[PAIRS], smooth[PAIRS];
        uint32_t middle[4];
    };

    __device__ Row prepare(const Span<C> &span) const
    {
        Row row;
#pragma unroll
        for (int p = 0; p < PAIRS; p++) {
            const int i = pair_start(p);
            const half2 left = as_halves(span.pair(i - C)), right = as_halves(span.pair(i + C));
            row.slope[p] = right - left;
            row.smooth[p] = __hfma2(as_halves(span.pair(i)), __float2half2_rn(2), left + right);
        }
        memcpy(row.middle, span.words.word + span.SIDE, sizeof row.middle);
        return row;
    }

    // Not yet saturated.
    __device__ int magnitude(float gx, float gy) const
    {
        if constexpr (!PLAIN)
            return gf_sobel_magnitude(gx * HALF_UNIT, gy * HALF_UNIT, args, GF_U8);
        // No root of an integer lies near enough to a half for the approximation to round wrongly.
        float length;
        asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(length) : "f"(fmaf(gx, gx, gy * gy)));
        // The product rounds to a multiple of 2^-149, the least float.
        return __float_as_int(length * 0x1p-125f);
    }

    __device__ Words<4> combine(const Row (&rows)[3]) const
    {
        int level[CHUNK];
#pragma unroll
        for (int p = 0; p < PAIRS; p++) {
            const half2 gx =
                __hfma2(rows[1].slope[p], __float2half2_rn(2), rows[0].slope[p] + rows[2].slope[p]);
            const half2 gy = rows[2].smooth[p] - rows[0].smooth[p];
            level[pair_start(p)] = magnitude(__low2float(gx), __low2float(gy));
            level[pair_start(p) + 2] = magnitude(__high2float(gx), __high2float(gy));
        }
        const auto colors = pack_saturated<4, GF_U8>(
            [&](int i) { return C % 2 == 0 && i % C == C - 1 ? 0 : level[i]; });
        constexpr uint32_t ALPHA = C == 4 ? 0xFF000000 : C == 2 ? 0xFF00FF00 : 0;
        return make_words<4>([&](int i) { return colors.word[i] | (rows[1].middle[i] & ALPHA); });
    }

    __device__ uint32_t sample(const gf_view &in, int i, int y) const
    {
        return gf_sobel_sample(&in, i, y, border, args);
    }
};

struct SobelSamples {
    gf_view in, out;
    gf_border border;
    gf_sobel_args args;

    __device__ void operator()(int i, int y) const
    {
        gf_store(gf_row(&out, y), i, out.shape.depth, gf_sobel_sample(&in, i, y, border, args));
    }
};

} // namespace

void gf_sobel_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_sobel_args>(call);
    const gf_shape shape = call->out.shape;
    const gf_border border = call->step->border;
    if (shape.depth != GF_U8)
        return for_each_item(call, gf_row_samples(shape),
                             SobelSamples{call->in, call->out, border, args});

    with_channels(shape, [&](auto channels) {
        if (args.direction == GF_BOTH && args.scale == 1)
            launch_window<7>(call, SobelBytes<channels, true>{args, border});
        else
            launch_window(call, SobelBytes<channels, false>{args, border});
    });
}
