// Packing codes side by side: a prefix sum of their lengths tells each thread where its own go.
#ifndef GF_IO_GPU_BITS_CUH
#define GF_IO_GPU_BITS_CUH

#include <cub/block/block_scan.cuh>

#include "io/gpu/strips.h"

namespace gf
{

// Lives in shared memory. All of a block's threads call `claim` together.
template <int THREADS>
struct Spacer {
    struct Place {
        unsigned start, total;
    };

    typename cub::BlockScan<unsigned, THREADS>::TempStorage storage;

    __device__ Place claim(unsigned size)
    {
        Place place;
        __syncthreads();
        cub::BlockScan<unsigned, THREADS>(storage).ExclusiveSum(size, place.start, place.total);
        return place;
    }

    // Where the block's strip starts, among those of the band.
    __device__ unsigned strip_offset(const gf_strip_summary *summaries)
    {
        unsigned share = 0;
        for (unsigned i = threadIdx.x; i < blockIdx.x; i += THREADS)
            share += summaries[i].size;
        return claim(share).total;
    }
};

// A stretch of a bit stream, in shared memory. JPEG fills bytes from the top, deflate from below.
template <int BITS, bool HIGH_FIRST>
struct BitTile {
    uint32_t words[BITS / 32 + 2];

    __device__ void put(unsigned at, uint32_t bits, int length)
    {
        const uint64_t wide = uint64_t(bits) << (HIGH_FIRST ? 64 - length - at % 32 : at % 32);
        const uint32_t low = wide, high = wide >> 32;
        atomicOr(&words[at / 32], HIGH_FIRST ? high : low);
        if (const uint32_t rest = HIGH_FIRST ? low : high)
            atomicOr(&words[at / 32 + 1], rest);
    }

    __device__ uint8_t &byte(unsigned index)
    {
        return reinterpret_cast<uint8_t *>(words)[HIGH_FIRST ? index ^ 3 : index];
    }

    __device__ void clear(unsigned bits = BITS)
    {
        for (unsigned i = threadIdx.x; i <= bits / 32; i += blockDim.x)
            words[i] = 0;
        __syncthreads();
    }

    // Drops the whole bytes among the first `bits`, and returns how many bits that leaves.
    __device__ unsigned rewind(unsigned bits)
    {
        const uint8_t unfinished = byte(bits / 8);
        __syncthreads();
        clear(bits);
        if (threadIdx.x == 0)
            byte(0) = unfinished;
        return bits % 8;
    }
};

} // namespace gf

#endif
