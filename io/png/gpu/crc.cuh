// PNG's CRC-32, by all the threads of a block. It is a polynomial's remainder, so each thread takes
// that of its own part and multiplies it by x for every bit that follows; the sum is the whole's.
#ifndef GF_IO_PNG_GPU_CRC_CUH
#define GF_IO_PNG_GPU_CRC_CUH

#include <stdint.h>

#include "core/compiler.h"

namespace gf
{

// The highest bit stands for x^0.
__device__ inline uint32_t crc_times_x(uint32_t a)
{
    return a >> 1 ^ (a & 1 ? 0xEDB88320 : 0);
}

__device__ inline uint32_t crc_product(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (; a; a <<= 1, b = crc_times_x(b))
        product ^= a >> 31 ? b : 0;
    return product;
}

// The block has at least 256 threads. This sees what they wrote before calling it.
__device__ inline uint32_t block_crc(const uint8_t *data, unsigned size)
{
    __shared__ uint32_t table[256], sum;
    if (threadIdx.x < 256) {
        uint32_t remainder = threadIdx.x;
        for (int bit = 0; bit < 8; bit++)
            remainder = crc_times_x(remainder);
        table[threadIdx.x] = remainder;
    }
    if (threadIdx.x == 0)
        sum = 0;
    __syncthreads();

    const unsigned share = GF_DIV_UP(size, blockDim.x);
    const unsigned first = min(threadIdx.x * share, size), end = min(first + share, size);
    uint32_t crc = threadIdx.x == 0 ? UINT32_MAX : 0;
    for (unsigned i = first; i < end; i++)
        crc = crc >> 8 ^ table[uint8_t(crc ^ data[i])];

    uint32_t power = 1u << 31 >> 8; // x^8, and then its squares
    for (unsigned following = size - end; following; following /= 2) {
        crc = following % 2 ? crc_product(power, crc) : crc;
        power = crc_product(power, power);
    }
    atomicXor(&sum, crc);
    __syncthreads();
    return ~sum;
}

} // namespace gf

#endif
