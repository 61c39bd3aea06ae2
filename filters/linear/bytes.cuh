// What the one-pass kernels for small filters on 8-bit images share.
#ifndef GF_FILTERS_LINEAR_BYTES_CUH
#define GF_FILTERS_LINEAR_BYTES_CUH

#include "filters/linear/formula.h"
#include "filters/words.cuh"

namespace gf
{

// These launch their kernel and return true, if it can run the call's filter.
bool try_3x3(const gf_call *call);
bool try_separable(const gf_call *call);
bool try_dense(const gf_call *call);

// Read as a float, a byte is its level times 2^-149, so it needs no conversion. Weights times
// LIFT then give sums times SUM_SCALE; being powers of two, these change no rounding.
constexpr float LIFT = 0x1p100f, SUM_SCALE = 0x1p-49f;

// Centres `taps` weights, times `scale`, in an array of zeros.
template <int N>
void center_weights(float (&to)[N], const float *weights, int taps, float scale)
{
    for (int i = 0; i < taps; i++)
        to[(N - taps) / 2 + i] = weights[i] * scale;
}

// gf_sample_of() for four values times `scale`. Recent GPUs convert and pack in one instruction.
__device__ inline uint32_t pack_values(const float *values, float scale = 1)
{
    int level[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        level[i] = __float2int_rz(fmaf(values[i], 1 / scale, 0.5f));
    uint32_t high, word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(high) : "r"(level[3]), "r"(level[2]));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
        : "=r"(word)
        : "r"(level[1]), "r"(level[0]), "r"(high));
    return word;
}

} // namespace gf

#endif
