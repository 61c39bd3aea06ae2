// A warp takes a chunk, and each lane every 32nd word of it. A CRC is linear, so the lanes' own
// remainders add up to the chunk's; and zeros in front change nothing, so the words are counted
// from the chunk's end.
#include "device/launch.cuh"
#include "io/bytes.h"
#include "io/png/gpu/crc.cuh"
#include "io/png/gpu/decode_steps.h"

namespace
{

constexpr int THREADS = 256, WARPS = THREADS / 32, STRIDE = 32 * 4, TYPE_BYTES = 4;

struct CrcTables {
    uint32_t stride[4][256] = {}; // each byte of a remainder, moved on by STRIDE bytes
    uint32_t to_end[32] = {};     // the factor that takes a lane's last word to the chunk's end

    static constexpr uint32_t shifted(uint32_t remainder, int bits)
    {
        for (; bits > 0; bits--)
            remainder = remainder >> 1 ^ (remainder & 1 ? 0xEDB88320 : 0);
        return remainder;
    }

    constexpr CrcTables()
    {
        for (int bit = 0; bit < 32; bit++) {
            const uint32_t moved = shifted(1u << bit, 8 * STRIDE);
            const int weight = 1 << bit % 8;
            for (int i = 0; i < weight; i++)
                stride[bit / 8][weight + i] = stride[bit / 8][i] ^ moved;
        }
        for (int lane = 31; lane >= 0; lane--)
            to_end[lane] = shifted(lane == 31 ? 1u << 31 : to_end[lane + 1], 32);
    }
};

__device__ constexpr CrcTables CRC_TABLES;

// The word at `at`, which is before the data. Inverting the type stands for the CRC's first value.
__device__ uint32_t copy_first_word(uint8_t *to, const uint8_t *data, int at)
{
    uint32_t word = 0;
    for (int i = max(at, -TYPE_BYTES); i < at + 4; i++) {
        word |= uint32_t(i < 0 ? data[i] ^ 0xFF : data[i]) << 8 * (i - at);
        if (i >= 0)
            to[i] = data[i];
    }
    return word;
}

__device__ uint32_t load_unaligned(const uint8_t *bytes)
{
    const int skew = reinterpret_cast<uintptr_t>(bytes) % 4;
    const auto *words = reinterpret_cast<const uint32_t *>(bytes - skew);
    return __funnelshift_r(__ldg(words), __ldg(words + 1), 8 * skew);
}

__global__ void __launch_bounds__(THREADS)
    gather(const gf_png_chunk *chunks, size_t count, const uint8_t *__restrict__ files,
           uint8_t *__restrict__ streams, bool *rejected)
{
    __shared__ uint32_t table[4][256];
    for (int byte = 0; byte < 4; byte++)
        table[byte][threadIdx.x] = CRC_TABLES.stride[byte][threadIdx.x];
    __syncthreads();
    const size_t index = size_t(blockIdx.x) * WARPS + threadIdx.x / 32;
    if (index >= count)
        return;

    const gf_png_chunk chunk = chunks[index];
    const uint8_t *data = files + chunk.from;
    uint8_t *to = streams + chunk.to;
    const int lane = threadIdx.x % 32, size = chunk.size;
    uint32_t crc = 0;
    const auto add = [&](uint32_t word) {
        crc = word ^ table[0][crc & 0xFF] ^ table[1][crc >> 8 & 0xFF] ^ table[2][crc >> 16 & 0xFF] ^
              table[3][crc >> 24];
    };

    int at = size - GF_ROUND_UP(size + TYPE_BYTES, STRIDE) + 4 * lane;
    for (; at < 0; at += STRIDE)
        add(copy_first_word(to, data, at));
    constexpr int BATCH = 8; // loads in flight, for files that are one long chunk
    for (; at < size; at += BATCH * STRIDE) {
        uint32_t words[BATCH];
        for (int i = 0; i < BATCH; i++)
            words[i] = load_unaligned(data + min(at + i * STRIDE, size - 4));
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (at + i * STRIDE < size) {
                gf_store_le(to + at + i * STRIDE, 4, words[i]);
                add(words[i]);
            }
    }

    crc = gf::crc_product(CRC_TABLES.to_end[lane], crc);
    for (int distance = 16; distance > 0; distance /= 2)
        crc ^= __shfl_xor_sync(~0u, crc, distance);
    if (lane == 0 && ~crc != gf_load_be(data + size, 4))
        rejected[chunk.image] = true;
}

} // namespace

void gf_png_gather_cuda(const gf_call *call)
{
    const size_t count = gf::args_of<gf_png_counts>(call).chunks;
    gf::launch(call, gather, GF_DIV_UP(count, WARPS), THREADS, gf_png_chunks_of(call), count,
               call->in.data, call->out.data, static_cast<bool *>(call->scratch));
}
