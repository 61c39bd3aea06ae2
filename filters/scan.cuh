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
#pragma unroll
    for (int step = 1; step < WARP; step *= 2) {
        const T before = __shfl_up_sync(~0u, value, step);
        value += int(threadIdx.x % WARP) >= step ? before : 0;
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
