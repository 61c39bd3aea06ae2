// Encodes JPEG strips. One kernel turns pixels into coefficients. The other codes a strip's blocks
// a tile at a time. Escaping makes the size known only once the bits are packed, so it runs twice:
// the second time it copies the bytes into place, or codes them again if they were too many to
// keep.
#include "device/launch.cuh"
#include "io/gpu/bits.cuh"
#include "io/jpeg/gpu/strips.h"

namespace
{

constexpr int SIDE = GF_JPEG_SIDE, UNITS = 32;

// Eight threads share a block, first by rows and then by columns. A warp has the same row of
// neighbouring units' blocks, and so stays together.
struct Transform : gf::Groupable<UNITS * SIDE> {
    gf_jpeg_strips s;
    gf_view band;
    void *scratch;

    __device__ void operator()() const
    {
        __shared__ int16_t rows[GF_JPEG_BLOCK][UNITS];
        __shared__ __align__(16) int16_t levels[UNITS][GF_JPEG_BLOCK + SIDE];
        const gf_view strip = gf_strip_of(&s.strips, &band, blockIdx.y);
        const int lane = threadIdx.x, line = threadIdx.y, slot = blockIdx.x % s.unit_blocks;
        const int first = blockIdx.x / s.unit_blocks * UNITS, unit = first + lane;
        const int units = gf_jpeg_units_in(&s, strip.bottom - strip.top);
        const gf_jpeg_block block = gf_jpeg_locate(&s, &strip, min(unit, units - 1), slot);

        int v[SIDE];
        gf_jpeg_sample(v, &s, &strip, block, line);
        gf_dct_forward(v, true);
        for (int x = 0; x < SIDE; x++)
            rows[line * SIDE + x][lane] = v[x];
        __syncthreads();

        for (int y = 0; y < SIDE; y++)
            v[y] = rows[y * SIDE + line][lane];
        gf_dct_forward(v, false);
        for (int y = 0; y < SIDE; y++)
            levels[lane][s.rank[y * SIDE + line]] =
                gf_jpeg_quantise(&s, block, y * SIDE + line, v[y]);
        __syncthreads();

        // Neighbouring threads store neighbouring parts of a block.
        auto *out = static_cast<uint4 *>(gf_strip_scratch(&s.strips, scratch, blockIdx.y));
        const int own = (line * UNITS + lane) / SIDE, part = lane % SIDE;
        if (const int stored = first + own; stored < units)
            out[(stored * s.unit_blocks + slot) * SIDE + part] =
                reinterpret_cast<const uint4 *>(levels[own])[part];
    }
};

constexpr int THREADS = 192;
constexpr int MOST_BLOCK_BITS = GF_JPEG_BLOCK * 26; // a code of 16 bits and a value of 10

using Tile = gf::BitTile<THREADS * MOST_BLOCK_BITS + 8, true>;
using Spacer = gf::Spacer<THREADS>;

template <class Put>
__device__ void for_each_code(const gf_jpeg_codes &codes, const int16_t *block, int predicted,
                              Put put)
{
    put(gf_jpeg_code_of(codes.dc, 0, block[0] - predicted));
    int zeros = -1; // the mean is passed over as if it were one
#pragma unroll 1
    for (int part = 0; part < SIDE; part++) {
        const uint4 loaded = reinterpret_cast<const uint4 *>(block)[part];
        const uint32_t pairs[] = {part ? loaded.x : loaded.x & ~0xFFFFu, loaded.y, loaded.z,
                                  loaded.w};
#pragma unroll
        for (int i = 0; i < SIDE; i++) {
            if (const int value = int16_t(pairs[i / 2] >> i % 2 * 16)) {
#pragma unroll 1
                for (; zeros >= 16; zeros -= 16)
                    put(codes.ac[GF_JPEG_SIXTEEN_ZEROS]);
                put(gf_jpeg_code_of(codes.ac, zeros, value));
                zeros = 0;
            } else {
                zeros++;
            }
        }
    }
    if (zeros)
        put(codes.ac[0]);
}

// Follows each 0xFF among the tile's bytes with a zero, and returns how many bytes that makes.
// They go after the `done` bytes of `out`, if they fit its room.
__device__ unsigned escape(Tile &tile, unsigned bytes, Spacer &spacer, uint8_t *out, unsigned done,
                           unsigned room)
{
    const unsigned share = GF_DIV_UP(bytes, THREADS);
    const unsigned first = min(threadIdx.x * share, bytes), end = min(first + share, bytes);
    unsigned size = end - first;
    for (unsigned i = first; i < end; i++)
        size += tile.byte(i) == 0xFF;
    auto [at, total] = spacer.claim(size);
    at += done;
    for (unsigned i = first; done + total <= room && i < end; i++)
        if ((out[at++] = tile.byte(i)) == 0xFF)
            out[at++] = 0;
    return total;
}

// Writes the strips to `bytes` or, without that, their sizes to the summaries.
struct Code : gf::Groupable<THREADS> {
    gf_jpeg_strips s;
    gf_view band;
    const gf_jpeg_code *table;
    void *scratch;
    gf_strip_summary *summaries;
    uint8_t *bytes;

    __device__ void operator()() const
    {
        __shared__ Spacer spacer;
        const gf_view strip = gf_strip_of(&s.strips, &band, blockIdx.x);
        const int count = s.unit_blocks * gf_jpeg_units_in(&s, strip.bottom - strip.top);
        auto *blocks = static_cast<int16_t *>(gf_strip_scratch(&s.strips, scratch, blockIdx.x));
        auto *kept = reinterpret_cast<uint8_t *>(blocks + count * GF_JPEG_BLOCK);
        const unsigned room = count * GF_JPEG_KEPT_BYTES;
        if (!bytes) {
            const unsigned size = code_blocks(blocks, count, spacer, kept, room);
            if (threadIdx.x == 0)
                summaries[blockIdx.x] = {size + 2, 0, {}};
            return;
        }

        uint8_t *out = bytes + spacer.strip_offset(summaries);
        const unsigned size = summaries[blockIdx.x].size - 2;
        if (size > room)
            code_blocks(blocks, count, spacer, out, size);
        for (unsigned i = threadIdx.x; size <= room && i < size; i += THREADS)
            out[i] = kept[i];
        if (threadIdx.x == 0) {
            out[size] = 0xFF;
            out[size + 1] = gf_jpeg_marker_after(&s, &strip);
        }
    }

    // Returns the size, even if `out` has no room for it.
    __device__ unsigned code_blocks(const int16_t *blocks, int count, Spacer &spacer, uint8_t *out,
                                    unsigned room) const
    {
        __shared__ gf_jpeg_codes codes[2];
        __shared__ Tile tile;
        for (int i = threadIdx.x; i < int(sizeof codes / sizeof(gf_jpeg_code)); i += THREADS)
            reinterpret_cast<gf_jpeg_code *>(codes)[i] = table[i];
        tile.clear();
        unsigned size = 0, carried = 0;
        for (int first = 0; first < count; first += THREADS) {
            const int own = first + threadIdx.x, before = gf_jpeg_predecessor(&s, own);
            const auto walk = [&](auto put) {
                if (own < count)
                    for_each_code(codes[gf_jpeg_component(&s, own % s.unit_blocks) > 0],
                                  blocks + own * GF_JPEG_BLOCK,
                                  before < 0 ? 0 : blocks[before * GF_JPEG_BLOCK], put);
            };
            unsigned length = 0;
            walk([&](gf_jpeg_code next) { length += next % 32; });
            const Spacer::Place place = spacer.claim(length);
            unsigned at = carried + place.start, end = carried + place.total;
            walk([&](gf_jpeg_code next) {
                tile.put(at, next >> 5, next % 32);
                at += next % 32;
            });

            const int padding = first + THREADS < count ? 0 : -end % 8;
            if (padding && threadIdx.x == 0)
                tile.put(end, (1 << padding) - 1, padding);
            end += padding;
            __syncthreads();
            size += escape(tile, end / 8, spacer, out, size, room);
            carried = tile.rewind(end);
        }
        return size;
    }
};

void launch_code(const gf_call *call, const gf_view &summaries, uint8_t *bytes)
{
    const auto &s = gf::args_of<gf_jpeg_strips>(call);
    gf::launch_groupable(call, gf_strip_count(&s.strips, &call->in),
                         Code{{},
                              s,
                              call->in,
                              static_cast<const gf_jpeg_code *>(call->table),
                              call->scratch,
                              reinterpret_cast<gf_strip_summary *>(summaries.data),
                              bytes});
}

} // namespace

void gf_jpeg_measure_cuda(const gf_call *call)
{
    const auto &s = gf::args_of<gf_jpeg_strips>(call);
    const int units = gf_jpeg_units_in(&s, min(s.strips.rows, call->in.bottom - call->in.top));
    const dim3 grid(s.unit_blocks * GF_DIV_UP(units, UNITS), gf_strip_count(&s.strips, &call->in));
    gf::launch_groupable(call, grid, Transform{{}, s, call->in, call->scratch}, dim3(UNITS, SIDE));
    launch_code(call, call->out, nullptr);
}

void gf_jpeg_emit_cuda(const gf_call *call)
{
    launch_code(call, call->with, call->out.data);
}
