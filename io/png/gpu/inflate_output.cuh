// An inflater's output, written by all the threads of a block in any order.
//
// A literal, or a match's distance, goes into a ring of 16-bit cells at the position of its first
// byte. The rest of a match stays zero. Whole tiles then leave the ring in order: distances are
// spread over their matches, those that reach before the tile are read from the output, and the
// others become pointers within the tile, which are followed by doubling.
#ifndef GF_IO_PNG_GPU_INFLATE_OUTPUT_CUH
#define GF_IO_PNG_GPU_INFLATE_OUTPUT_CUH

#include "io/png/gpu/inflate.h"

namespace gf
{

// Every thread of the block makes every call, but for put().
template <int THREADS>
class InflateOutput
{
    static constexpr uint32_t WARPS = THREADS / 32, EACH = 8, TILE = THREADS * EACH;
    static constexpr uint32_t RING = GF_MIN(8 * TILE, 16384), LONGEST_DISTANCE = 32768;

  public:
    struct Shared {
        alignas(16) uint16_t ring[RING];
        uint16_t last_of_warp[WARPS];
        uint32_t sums[2];
    };

    // `out` is aligned, and may be written up to a multiple of 8 bytes.
    __device__ InflateOutput(Shared &shared, uint8_t *out, uint32_t size)
        : shared(shared), out(out), size(size)
    {
        for (uint32_t at = threadIdx.x * EACH; at < RING; at += TILE)
            cells_at(at) = {};
        if (threadIdx.x < 2)
            shared.sums[threadIdx.x] = 0;
        __syncthreads();
    }

    __device__ uint32_t position() const
    {
        return made;
    }

    __device__ void put(uint32_t at, uint32_t value)
    {
        shared.ring[at % RING] = value;
    }

    // Adds `count` bytes, if they fit. `write(limit)` puts whatever is left that starts before
    // that.
    template <class Write>
    __device__ bool append(uint32_t count, Write write)
    {
        if (count > size - made)
            return false;
        const uint32_t end = made + count;
        while (made < end) {
            made = min(end, flushed + RING);
            write(made);
            __syncthreads();
            while (flushed + TILE <= made)
                flush_tile();
            __syncthreads();
        }
        return true;
    }

    // Whether the output is whole, and has this Adler-32.
    __device__ bool finish(uint32_t adler)
    {
        if (made != size)
            return false;
        for (uint32_t at = size + threadIdx.x; at < flushed + TILE; at += THREADS)
            put(at, GF_LITERAL);
        __syncthreads();
        flush_tile();
        atomicAdd(&shared.sums[0], sum % GF_ADLER_MODULUS);
        atomicAdd(&shared.sums[1], uint32_t(weighted_sum % GF_ADLER_MODULUS));
        return !__syncthreads_or(reached_too_far) &&
               (1 + shared.sums[0]) % GF_ADLER_MODULUS == (adler & 0xFFFF) &&
               (size + shared.sums[1]) % GF_ADLER_MODULUS == adler >> 16;
    }

  private:
    using Cells = uint32_t[EACH];

    __device__ uint4 &cells_at(uint32_t at)
    {
        return *reinterpret_cast<uint4 *>(shared.ring + at % RING);
    }

    __device__ void store(uint32_t at, const Cells &c)
    {
        cells_at(at) = {c[0] | c[1] << 16, c[2] | c[3] << 16, c[4] | c[5] << 16, c[6] | c[7] << 16};
    }

    // The last cell before this thread's that is not zero. A match covers at most one whole warp.
    __device__ uint32_t cell_before(uint32_t own_last)
    {
        static_assert(2 * 32 * EACH >= GF_LONGEST_RUN && WARPS >= 2);
        const uint32_t lane = threadIdx.x % 32, warp = threadIdx.x / 32;
        const uint32_t lanes_before = __ballot_sync(~0u, own_last) & ((1u << lane) - 1);
        const uint32_t nearest = __shfl_sync(~0u, own_last, 31 - __clz(lanes_before));
        const uint32_t in_warp = lanes_before ? nearest : 0;
        uint16_t *lasts = shared.last_of_warp;
        if (lane == 31)
            lasts[warp] = own_last ? own_last : in_warp;
        __syncthreads();
        const auto before_warp = [&](uint32_t w) -> uint32_t {
            return w >= 1 && lasts[w - 1] ? lasts[w - 1] : w >= 2 ? lasts[w - 2] : last_of_tile;
        };
        const uint32_t before = in_warp ? in_warp : before_warp(warp);
        last_of_tile = before_warp(WARPS);
        return before;
    }

    // Gives every cell of a match its distance.
    __device__ void load_tile(Cells &cells)
    {
        const uint4 packed = cells_at(flushed + threadIdx.x * EACH);
        const uint32_t pairs[] = {packed.x, packed.y, packed.z, packed.w};
        const uint32_t last = packed.w   ? packed.w
                              : packed.z ? packed.z
                              : packed.y ? packed.y
                                         : packed.x;
        uint32_t before = cell_before(last >> 16 ? last >> 16 : last);
        for (uint32_t i = 0; i < EACH; i++) {
            const uint32_t cell = i % 2 ? pairs[i / 2] >> 16 : pairs[i / 2] & 0xFFFF;
            cells[i] = before = cell ? cell : before;
        }
    }

    __device__ void check_distances(Cells &cells)
    {
        for (uint32_t i = 0; i < EACH; i++)
            if (cells[i] < GF_LITERAL && cells[i] > flushed + threadIdx.x * EACH + i) {
                cells[i] = GF_LITERAL;
                reached_too_far = true;
            }
    }

    // Makes each distance a literal from the output, or the offset of an earlier cell in the ring.
    __device__ void find_sources(Cells &cells)
    {
        const uint32_t first = flushed + threadIdx.x * EACH;
        uint32_t fetched[EACH];
        for (uint32_t i = 0; i < EACH; i++) {
            const uint32_t source = first + i - cells[i];
            const bool is_match = cells[i] < GF_LITERAL, is_out = is_match & (source < flushed);
            fetched[i] = is_out ? out[source] : 0;
            cells[i] = is_out ? GF_LITERAL : is_match ? source % RING * 2 : cells[i];
        }
        for (uint32_t i = 0; i < EACH; i++)
            cells[i] |= fetched[i];
    }

    static __device__ bool has_pointers(const Cells &cells)
    {
        static_assert(2 * RING <= 0x8000);
        uint32_t common = 0x8000;
        for (uint32_t cell : cells)
            common &= cell;
        return !common;
    }

    // Each round leaves a third of every chain of pointers.
    __device__ void follow_pointers(Cells &cells)
    {
        const auto *ring = reinterpret_cast<const uint8_t *>(shared.ring);
        bool changed = true;
        do {
            if (changed)
                store(flushed + threadIdx.x * EACH, cells);
            __syncthreads();
            changed = has_pointers(cells);
            for (int hop = 0; hop < 2; hop++)
                for (uint32_t &cell : cells)
                    if (cell < GF_LITERAL)
                        cell = *reinterpret_cast<const uint16_t *>(ring + cell);
        } while (__syncthreads_or(has_pointers(cells)));
    }

    static __device__ uint32_t low_bytes(const uint32_t *c)
    {
        return __byte_perm(__byte_perm(c[0], c[1], 0x40), __byte_perm(c[2], c[3], 0x40), 0x5410);
    }

    __device__ void flush_tile()
    {
        Cells cells;
        load_tile(cells);
        if (flushed < LONGEST_DISTANCE)
            check_distances(cells);
        find_sources(cells);
        follow_pointers(cells);
        const uint32_t at = flushed + threadIdx.x * EACH;
        cells_at(at) = {};
        flushed += TILE;
        if (at >= size)
            return;
        const uint2 bytes = {low_bytes(cells), low_bytes(cells + 4)};
        *reinterpret_cast<uint2 *>(out + at) = bytes;
        const uint32_t plain = __dp4a(bytes.x, 0x01010101u, __dp4a(bytes.y, 0x01010101u, 0u));
        const uint32_t ramp = __dp4a(bytes.x, 0x03020100u, __dp4a(bytes.y, 0x07060504u, 0u));
        sum += plain;
        weighted_sum += uint64_t(size - at) * plain - ramp;
    }

    Shared &shared;
    uint8_t *const out;
    const uint32_t size;
    uint32_t made = 0, flushed = 0, last_of_tile = 0;

    // This thread's share of Adler-32: its bytes, and each times its distance from the end.
    uint32_t sum = 0;
    uint64_t weighted_sum = 0;
    bool reached_too_far = false;
};

} // namespace gf

#endif
