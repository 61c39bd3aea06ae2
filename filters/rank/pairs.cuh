// Comparing two bytes with one instruction, as the pairs of filters/window.cuh.
#ifndef GF_FILTERS_RANK_PAIRS_CUH
#define GF_FILTERS_RANK_PAIRS_CUH

#include "filters/window.cuh"

namespace gf
{

// Read as half floats, small integers keep their order.
struct Pair {
    uint32_t bits;
};

__device__ inline Pair lesser(Pair a, Pair b)
{
#if __CUDA_ARCH__ >= 800
    asm("min.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
    return a;
#else
    return {__vminu2(a.bits, b.bits)};
#endif
}

__device__ inline Pair greater(Pair a, Pair b)
{
#if __CUDA_ARCH__ >= 800
    asm("max.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
    return a;
#else
    return {__vmaxu2(a.bits, b.bits)};
#endif
}

// In each half, whichever of `a` and `b` is not `one`. Half floats this small add exactly.
__device__ inline Pair other_than(Pair one, Pair a, Pair b)
{
    asm("add.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
    asm("sub.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(one.bits));
    return a;
}

// The chunk whose pair `p` is `at(p)`.
template <class At>
__device__ Words<4> join_pairs(At at)
{
    return make_words<4>([&](int i) { return at(2 * i).bits + 256 * at(2 * i + 1).bits; });
}

} // namespace gf

#endif
