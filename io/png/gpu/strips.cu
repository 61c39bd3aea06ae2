// Encodes PNG strips. After the search for matches, kernels filter the rows, count each strip's
// symbols and choose its code, which gives its size. The last packs the bits and adds the CRC.
#include "device/launch.cuh"
#include "io/gpu/bits.cuh"
#include "io/png/gpu/crc.cuh"
#include "io/png/gpu/strips.h"

namespace
{

// A row, and the one above it in the same strip or else the row again.
struct Rows {
    const uint8_t *row, *above;
    int size, step;

    __device__ uint8_t difference(gf_png_filter filter, int i) const
    {
        const uint8_t left = i < step ? 0 : row[i - step], corner = i < step ? 0 : above[i - step];
        return row[i] - gf_png_predict(filter, left, above[i], corner);
    }
};

__device__ gf_png_filter cheapest_filter(const Rows &rows)
{
    __shared__ unsigned totals[GF_PNG_FILTER_COUNT];
    if (threadIdx.x < GF_PNG_FILTER_COUNT)
        totals[threadIdx.x] = 0;
    __syncthreads();

    unsigned costs[GF_PNG_FILTER_COUNT] = {};
    for (int i = rows.step + threadIdx.x; i < rows.size;
         i += GF_PNG_SPAN * gf_png_sampling(rows.size))
        for (int filter = 0; filter < GF_PNG_FILTER_COUNT; filter++)
            costs[filter] += gf_png_cost(rows.difference(gf_png_filter(filter), i), true);
    for (int filter = 0; filter < GF_PNG_FILTER_COUNT; filter++)
        atomicAdd(&totals[filter], costs[filter]);
    __syncthreads();

    int best = GF_PNG_NONE;
    for (int filter = GF_PNG_SUB; filter <= (rows.above == rows.row ? GF_PNG_SUB : GF_PNG_PAETH);
         filter++)
        best = totals[filter] < totals[best] ? filter : best;
    return gf_png_filter(best);
}

// A block takes a row.
struct FilterRows : gf::Groupable<GF_PNG_SPAN> {
    gf_strips strips;
    gf_view band;
    void *scratch;

    __device__ void operator()() const
    {
        const int y = band.top + blockIdx.x, place = blockIdx.x % strips.rows;
        const Rows rows = {gf_row(&band, y), gf_row(&band, y - (place > 0)),
                           int(gf_row_bytes(band.shape)), gf_pixel_bytes(band.shape)};
        const gf_png_filter filter = cheapest_filter(rows);
        uint8_t *out =
            gf_png_filtered(gf_png_strip_of(&strips, scratch, blockIdx.x / strips.rows)) +
            place * (rows.size + 1);
        const int swap = band.shape.depth == GF_U16; // the high byte goes first
        if (threadIdx.x == 0)
            out[0] = filter;
        for (int i = threadIdx.x; i < rows.size; i += GF_PNG_SPAN)
            out[1 + i] = rows.difference(filter, i ^ swap);
    }
};

constexpr int THREADS = 512, SHARE = 16, TILE_BYTES = THREADS * SHARE;

// A thread's share of a strip's filtered bytes, as tokens. A run belongs to the share in which it
// ends, so a thread needs to know only how many repeats came just before its own.
class Tokens
{
  public:
    using Scan = cub::BlockScan<int, THREADS>;

    __device__ Tokens(const uint8_t *data, int size) : data(data), size(size)
    {
    }

    // All threads move to the next tile together, until this returns false.
    __device__ bool advance(Scan::TempStorage &storage)
    {
        tile += TILE_BYTES;
        if (tile > size)
            return false;
        first = tile + threadIdx.x * SHARE;
        end = min(first + SHARE, size + 1); // one more place, for the block's end
        load();
        const unsigned changes = ~repeats & ((1u << max(end - first, 0)) - 1);
        const int last_change = changes ? first + 31 - __clz(changes) : 0;
        int earlier, latest;
        __syncthreads();
        Scan(storage).ExclusiveScan(last_change, earlier, tiles_last_change, Later(), latest);
        tiles_last_change = max(tiles_last_change, latest);
        owed = max(first - 1 - earlier, 0) % GF_LONGEST_RUN;
        return true;
    }

    template <class Put>
    __device__ void for_each(Put put) const
    {
        uint4 rest = bytes;
        int before = previous;
        for (int i = first, run = owed; i < end; i++) {
            const int byte = rest.x & 0xFF;
            rest = {__funnelshift_r(rest.x, rest.y, 8), __funnelshift_r(rest.y, rest.z, 8),
                    __funnelshift_r(rest.z, rest.w, 8), rest.w >> 8};
            const bool same = repeats >> (i - first) & 1;
            if (same && ++run < GF_LONGEST_RUN)
                continue;
            if (run >= GF_SHORTEST_RUN)
                put(gf_run_token(run));
            else
                for (; run > 0; run--)
                    put(gf_plain_token(before));
            run = 0;
            before = byte;
            if (!same)
                put(gf_plain_token(i < size ? byte : int(GF_END_OF_BLOCK)));
        }
    }

    // Adler's high sum counts a byte once for itself and once for each that follows.
    __device__ void add_to_sums(uint64_t &low, uint64_t &high) const
    {
        const uint32_t words[] = {bytes.x, bytes.y, bytes.z, bytes.w};
        unsigned sum = 0, placed = 0;
        for (unsigned k = 0; k < 4; k++) {
            sum = __dp4a(words[k], 0x01010101u, sum);
            placed = __dp4a(words[k], 0x03020100 + 0x04040404 * k, placed);
        }
        low += sum;
        high += uint64_t(max(size - first, 0)) * sum - placed;
    }

  private:
    struct Later {
        __device__ int operator()(int a, int b) const
        {
            return max(a, b);
        }
    };

    // Bytes beyond the data are zero, and repeat nothing.
    __device__ void load()
    {
        const int count = GF_CLAMP(size - first, 0, SHARE);
        const uint4 loaded = count > 0 ? *reinterpret_cast<const uint4 *>(data + first) : uint4{};
        uint32_t words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
        previous = first > 0 && first <= size ? data[first - 1] : 0;
        repeats = 0;
        for (int k = 0; k < 4; k++) {
            const uint32_t shifted =
                __funnelshift_l(k ? words[k - 1] : previous << 24, words[k], 8);
            repeats |= __dp4a(__vcmpeq4(words[k], shifted) & 0x08040201, 0x01010101u, 0u) << 4 * k;
            words[k] &= __funnelshift_lc(~0u, 0, 8 * max(count - 4 * k, 0));
        }
        repeats &= (1u << count) - 1 - (first == 0);
        bytes = {words[0], words[1], words[2], words[3]};
    }

    const uint8_t *data;
    uint4 bytes = {};
    uint32_t previous = 0;
    int size, tile = -TILE_BYTES, tiles_last_change = 0;
    int first = 0, end = 0, owed = 0;
    unsigned repeats = 0; // bit i: byte first + i equals the one before it
};

static_assert(sizeof(gf_png_strip) % SHARE == 0);

struct CountSymbols : gf::Groupable<THREADS> {
    gf_strips strips;
    gf_view band;
    void *scratch;
    gf_strip_summary *summaries;

    __device__ void operator()() const
    {
        __shared__ uint32_t counts[GF_ALL_SYMBOLS], sums[2];
        __shared__ Tokens::Scan::TempStorage storage;
        const gf_view strip = gf_strip_of(&strips, &band, blockIdx.x);
        gf_png_strip *state = gf_png_strip_of(&strips, scratch, blockIdx.x);
        if (threadIdx.x < GF_ALL_SYMBOLS)
            counts[threadIdx.x] = 0;
        if (threadIdx.x < 2)
            sums[threadIdx.x] = 0;
        uint64_t low = 0, high = 0;
        for (Tokens tokens(gf_png_filtered(state), gf_png_filtered_size(&strip));
             tokens.advance(storage);) {
            tokens.for_each([](gf_token token) { atomicAdd(&counts[token.symbol], 1); });
            tokens.add_to_sums(low, high);
        }
        atomicAdd(&sums[0], unsigned(low % GF_ADLER_MODULUS));
        atomicAdd(&sums[1], unsigned(high % GF_ADLER_MODULUS));
        __syncthreads();
        if (threadIdx.x < GF_ALL_SYMBOLS)
            state->counts[0][threadIdx.x] = counts[threadIdx.x];
        if (threadIdx.x == 0)
            summaries[blockIdx.x] = {
                0, sums[1] % GF_ADLER_MODULUS << 16 | sums[0] % GF_ADLER_MODULUS, {}};
    }
};

template <class T>
__device__ void copy_aligned(T &to, const T &from)
{
    static_assert(sizeof(T) % sizeof(uint4) == 0);
    for (int i = 0; i < int(sizeof(T) / sizeof(uint4)); i++)
        reinterpret_cast<uint4 *>(&to)[i] = reinterpret_cast<const uint4 *>(&from)[i];
}

// One thread's work, in a kernel of its own so that it keeps no others waiting.
struct MakeCode : gf::Groupable<1> {
    gf_strips strips;
    int top;
    void *scratch;
    gf_strip_summary *summaries;

    __device__ void operator()() const
    {
        __shared__ __align__(16) uint32_t counts[GF_ALL_SYMBOLS];
        __shared__ gf_png_codebook book;
        gf_png_strip *state = gf_png_strip_of(&strips, scratch, blockIdx.x);
        gf_strip_summary &summary = summaries[blockIdx.x];
        const int ways = state->matched ? 2 : 1;
#pragma unroll 1
        for (int matched = 0; matched < ways; matched++) {
            copy_aligned(counts, state->counts[matched]);
            const uint32_t size =
                gf_png_plan_chunk(&book, counts, matched, top == 0 && blockIdx.x == 0);
            if (matched && size >= summary.size)
                break;
            copy_aligned(state->book, book);
            state->matched = matched;
            summary.size = size;
            if (matched)
                summary.checksum = state->unfiltered_checksum;
        }
    }
};

// Besides its own bytes, a tile may owe a short run's literals; the first has the prefix too.
using Tile =
    gf::BitTile<8 * GF_PNG_PREFIX_BYTES + (TILE_BYTES + GF_SHORTEST_RUN) * GF_LONGEST_CODE, false>;

__device__ uint8_t *write_out(Tile &tile, unsigned bytes, uint8_t *out)
{
    __syncthreads();
    for (unsigned i = threadIdx.x; i < bytes; i += THREADS)
        out[i] = tile.byte(i);
    return out + bytes;
}

// A chunk's bits on their way out. All of a block's threads call each function together.
struct Packer {
    const uint32_t *codes; // each << 8 | its length
    Tile &tile;
    gf::Spacer<THREADS> &spacer;
    uint8_t *out;
    unsigned carried;

    __device__ void flush(unsigned added)
    {
        out = write_out(tile, (carried + added) / 8, out);
        carried = tile.rewind(carried + added);
    }

    __device__ void put_runs(const uint8_t *data, int size)
    {
        __shared__ Tokens::Scan::TempStorage storage;
        const auto length_of = [&](gf_token token) {
            return codes[token.symbol] % 256 + gf_bits_after(token.symbol);
        };
        for (Tokens tokens(data, size); tokens.advance(storage);) {
            unsigned length = 0;
            tokens.for_each([&](gf_token token) { length += length_of(token); });
            const auto place = spacer.claim(length);
            unsigned at = carried + place.start, pending = 0, count = 0;
            tokens.for_each([&](gf_token token) {
                const uint32_t code = codes[token.symbol], own = length_of(token);
                if (count + own > 32) {
                    tile.put(at, pending, count);
                    at += count;
                    pending = count = 0;
                }
                pending |= (code >> 8 | token.extra << code % 256) << count;
                count += own;
            });
            tile.put(at, pending, count);
            flush(place.total);
        }
    }

    // A thread takes an item at a time. The block's end follows the `last` segment's.
    __device__ void put_items(const uint16_t *items, int count, bool last)
    {
        for (int first = 0; first < count + last; first += THREADS) {
            const int i = first + threadIdx.x;
            const gf_token token = gf_item_token(i < count ? items[i] : uint16_t(GF_END_OF_BLOCK));
            const uint32_t code = codes[token.symbol];
            const unsigned length = i < count + last ? code % 256 + gf_extra_bits(token.symbol) : 0;
            const auto place = spacer.claim(length);
            if (length)
                tile.put(carried + place.start, code >> 8 | token.extra << code % 256, length);
            flush(place.total);
        }
    }
};

struct Emit : gf::Groupable<THREADS> {
    gf_strips strips;
    gf_view band;
    void *scratch;
    const gf_strip_summary *summaries;
    uint8_t *bytes;

    __device__ void operator()() const
    {
        __shared__ uint32_t codes[GF_ALL_SYMBOLS];
        __shared__ Tile tile;
        __shared__ gf::Spacer<THREADS> spacer;
        const gf_view strip = gf_strip_of(&strips, &band, blockIdx.x);
        gf_png_strip *state = gf_png_strip_of(&strips, scratch, blockIdx.x);
        const gf_png_codebook &book = state->book;
        uint8_t *const chunk = bytes + spacer.strip_offset(summaries);
        tile.clear();
        if (threadIdx.x < GF_ALL_SYMBOLS)
            codes[threadIdx.x] = book.codes[threadIdx.x] << 8 | book.lengths[threadIdx.x];
        if (threadIdx.x <= book.prefix_bits / 8)
            tile.byte(threadIdx.x) = book.prefix[threadIdx.x];
        __syncthreads();

        Packer packer = {codes, tile, spacer, chunk, book.prefix_bits};
        const int size = gf_png_filtered_size(&strip);
        if (state->matched)
            for (int i = 0; i < GF_PNG_SEGMENTS; i++)
                packer.put_items(gf_png_items(state, size, i), state->items[i],
                                 i == GF_PNG_SEGMENTS - 1);
        else
            packer.put_runs(gf_png_filtered(state), size);

        const unsigned stored = GF_ROUND_UP(packer.carried + 3, 8);
        if (threadIdx.x == 0)
            tile.put(stored, 0xFFFF0000, 32);
        uint8_t *const end = write_out(tile, stored / 8 + 4, packer.out);
        const uint32_t crc = gf::block_crc(chunk + 4, end - chunk - 4);
        if (threadIdx.x == 0)
            gf_store_be(end, GF_PNG_CRC_BYTES, crc);
    }
};

} // namespace

void gf_png_measure_cuda(const gf_call *call)
{
    const auto &strips = gf::args_of<gf_strips>(call);
    gf_png_search_cuda(call);
    gf::launch_groupable(call, call->in.bottom - call->in.top,
                         FilterRows{{}, strips, call->in, call->scratch});
    const int count = gf_strip_count(&strips, &call->in);
    auto *summaries = reinterpret_cast<gf_strip_summary *>(call->out.data);
    gf::launch_groupable(call, count, CountSymbols{{}, strips, call->in, call->scratch, summaries});
    gf::launch_groupable(call, count, MakeCode{{}, strips, call->in.top, call->scratch, summaries});
}

void gf_png_emit_cuda(const gf_call *call)
{
    const auto &strips = gf::args_of<gf_strips>(call);
    gf::launch_groupable(call, gf_strip_count(&strips, &call->in),
                         Emit{{},
                              strips,
                              call->in,
                              call->scratch,
                              reinterpret_cast<const gf_strip_summary *>(call->with.data),
                              call->out.data});
}
