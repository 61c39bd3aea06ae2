#include <cuda_fp16.h>

#include "filters/columns.cuh"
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

__device__ float approximate_root(float square)
{
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(square));
    return root;
}

// PLAIN is both directions at scale 1.
template <int C, bool PLAIN>
struct SobelBytes : WindowShape<1, C, 7> {
    static constexpr int AHEAD = 1; // it is short of registers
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
        const float length = approximate_root(fmaf(gx, gx, gy * gy));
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

// Both directions at scale 1.
template <int C>
struct Sobel16 : WindowShape<1, C, 8, GF_U16> {
    static constexpr int SAMPLES = CHUNK / 2;
    gf_sobel_args args;
    gf_border border;

    struct Row {
        int slope[SAMPLES], smooth[SAMPLES], middle[SAMPLES];
    };

    __device__ Row prepare(const Span<2 * C> &span) const
    {
        Row row;
#pragma unroll
        for (int i = 0; i < SAMPLES; i++) {
            const int left = span.level16(i - C), right = span.level16(i + C);
            row.middle[i] = span.level16(i);
            row.slope[i] = right - left;
            row.smooth[i] = left + 2 * row.middle[i] + right;
        }
        return row;
    }

    // An estimate, rounded down, is the nearest integer or one short. The squares may wrap around,
    // since their difference is small.
    __device__ static int magnitude(int gx, int gy)
    {
        const float x = gx, y = gy, root = approximate_root(fmaf(x, x, y * y));
        const uint32_t low = __float_as_uint(__fmul_rz(root, __int_as_float(1))), u = gx, v = gy;
        return low + ((low * low + low - u * u - v * v) >> 31);
    }

    __device__ Words<4> combine(const Row (&rows)[3]) const
    {
        return pack_saturated<4, GF_U16>([&](int i) {
            if (C % 2 == 0 && i % C == C - 1)
                return rows[1].middle[i];
            return magnitude(rows[0].slope[i] + 2 * rows[1].slope[i] + rows[2].slope[i],
                             rows[2].smooth[i] - rows[0].smooth[i]);
        });
    }

    __device__ uint32_t sample(const gf_view &in, int i, int y) const
    {
        return gf_sobel_sample(&in, i, y, border, args);
    }
};

template <gf_depth DEPTH>
struct SobelColumns : ColumnShape<1, DEPTH> {
    gf_sobel_args args;

    using Row = Words<3>;

    __device__ Row prepare(const Row *lines, bool) const
    {
        return *lines;
    }

    __device__ uint32_t combine(const Row *rows, int, bool alpha) const
    {
        float v[3][3];
#pragma unroll
        for (int k = 0; k < 9; k++)
            v[k / 3][k % 3] = gf_value_of(rows[k / 3].word[k % 3], DEPTH);
        const uint32_t magnitude = gf_sobel_window(v, args, DEPTH);
        return alpha ? rows[1].word[1] : magnitude;
    }
};

} // namespace

void gf_sobel_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_sobel_args>(call);
    const gf_shape shape = call->out.shape;
    const gf_border border = call->step->border;
    const bool plain = args.direction == GF_BOTH && args.scale == 1;
    if (shape.depth == GF_F32)
        return launch_columns(call, SobelColumns<GF_F32>{{}, args});
    if (shape.depth == GF_U16 && !plain)
        return launch_columns(call, SobelColumns<GF_U16>{{}, args});

    with_channels(shape, [&](auto channels) {
        if (shape.depth == GF_U16)
            launch_window<5>(call, Sobel16<channels>{{}, args, border});
        else if (plain)
            launch_window<7>(call, SobelBytes<channels, true>{{}, args, border});
        else
            launch_window(call, SobelBytes<channels, false>{{}, args, border});
    });
}
