// Prefix sums across the threads of a warp or a block, all of which must take part.
#ifndef GF_FILTERS_SCAN_CUH
#define GF_FILTERS_SCAN_CUH

#include "filters/words.cuh"

namespace gf
{

// The sum over this lane and those before it.
template <class T>
__device__ T sum_through_lane(T value)
{
    static_assert(std::is_integral_v<T>);
#pragma unroll
    for (int step = 1; step < WARP; step *= 2) {
        if constexpr (sizeof value == 4) { // the shuffle itself tells whether that lane exists
            asm volatile("{ .reg .pred exists; .reg .b32 before;"
                         "shfl.sync.up.b32 before|exists, %0, %1, 0, -1;"
                         "@exists add.s32 %0, %0, before; }"
                         : "+r"(value)
                         : "r"(step));
        } else {
            const T before = __shfl_up_sync(~0u, value, step);
            value += int(threadIdx.x % WARP) >= step ? before : 0;
        }
    }
    return value;
}

// The sum over the threads before this one. The block must synchronise before it calls again.
template <int THREADS, class T>
__device__ T sum_before_thread(T value)
{
    __shared__ T warp_sums[THREADS / WARP];
    const T through = sum_through_lane(value);
    if (threadIdx.x % WARP == WARP - 1)
        warp_sums[threadIdx.x / WARP] = through;
    __syncthreads();
    T sum = through - value;
#pragma unroll
    for (int warp = 0; warp < THREADS / WARP - 1; warp++)
        sum += warp < int(threadIdx.x / WARP) ? warp_sums[warp] : 0;
    return sum;
}

} // namespace gf

#endif
