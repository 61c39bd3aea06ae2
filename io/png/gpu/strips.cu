// Encodes PNG strips. One kernel filters rows. The next counts a strip's symbols and makes its
// code, which gives its size, and the last packs the bits and adds the chunk's CRC.
#include "device/launch.cuh"
#include "io/gpu/bits.cuh"
#include "io/png/gpu/crc.cuh"
#include "io/png/gpu/strips.h"

namespace
{

__device__ gf_png_codebook *book_of(const gf_strips &strips, void *scratch, int index)
{
    return static_cast<gf_png_codebook *>(gf_strip_scratch(&strips, scratch, index));
}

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
        uint8_t *out = gf_png_filtered(book_of(strips, scratch, blockIdx.x / strips.rows)) +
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
        repeats = 0;
        int last_change = 0, earlier, latest;
        for (int i = first; i < end; i++) {
            const bool same = i > 0 && i < size && data[i] == data[i - 1];
            repeats |= same << (i - first);
            last_change = same ? last_change : i;
        }
        __syncthreads();
        Scan(storage).ExclusiveScan(last_change, earlier, tiles_last_change, Later(), latest);
        tiles_last_change = max(tiles_last_change, latest);
        owed = max(first - 1 - earlier, 0) % GF_LONGEST_RUN;
        return true;
    }

    template <class Put>
    __device__ void for_each(Put put) const
    {
        for (int i = first, run = owed; i < end; i++) {
            const bool same = repeats >> (i - first) & 1;
            if (same && ++run < GF_LONGEST_RUN)
                continue;
            if (run >= GF_SHORTEST_RUN)
                put(gf_run_token(run));
            else
                for (; run > 0; run--)
                    put(gf_plain_token(data[i - 1]));
            run = 0;
            if (!same)
                put(gf_plain_token(i < size ? data[i] : int(GF_END_OF_BLOCK)));
        }
    }

  private:
    struct Later {
        __device__ int operator()(int a, int b) const
        {
            return max(a, b);
        }
    };

    const uint8_t *data;
    int size, tile = -TILE_BYTES, tiles_last_change = 0;
    int first = 0, end = 0, owed = 0;
    unsigned repeats = 0; // bit i: byte first + i equals the one before it
};

// Adler's high sum counts a byte once for itself and once for each that follows.
__device__ uint32_t checksum(const uint8_t *data, int size)
{
    __shared__ unsigned sums[2];
    if (threadIdx.x < 2)
        sums[threadIdx.x] = 0;
    __syncthreads();
    uint64_t low = 0, high = 0;
    for (int i = threadIdx.x; i < size; i += THREADS) {
        low += data[i];
        high += uint64_t(size - i) * data[i];
    }
    atomicAdd(&sums[0], unsigned(low % GF_ADLER_MODULUS));
    atomicAdd(&sums[1], unsigned(high % GF_ADLER_MODULUS));
    __syncthreads();
    return sums[1] % GF_ADLER_MODULUS << 16 | sums[0] % GF_ADLER_MODULUS;
}

struct Measure : gf::Groupable<THREADS> {
    gf_strips strips;
    gf_view band;
    void *scratch;
    gf_strip_summary *summaries;

    __device__ void operator()() const
    {
        __shared__ uint32_t counts[GF_DEFLATE_SYMBOLS];
        __shared__ gf_png_codebook book;
        __shared__ Tokens::Scan::TempStorage storage;
        const gf_view strip = gf_strip_of(&strips, &band, blockIdx.x);
        gf_png_codebook *kept = book_of(strips, scratch, blockIdx.x);
        const int size = gf_png_filtered_size(&strip);
        if (threadIdx.x < GF_DEFLATE_SYMBOLS)
            counts[threadIdx.x] = 0;
        for (Tokens tokens(gf_png_filtered(kept), size); tokens.advance(storage);)
            tokens.for_each([](gf_token token) { atomicAdd(&counts[token.symbol], 1); });

        const uint32_t sums = checksum(gf_png_filtered(kept), size);
        if (threadIdx.x == 0) {
            summaries[blockIdx.x] = {gf_png_plan_chunk(&book, counts, strip.top == 0), sums, {}};
            *kept = book;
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

struct Emit : gf::Groupable<THREADS> {
    gf_strips strips;
    gf_view band;
    void *scratch;
    const gf_strip_summary *summaries;
    uint8_t *bytes;

    __device__ void operator()() const
    {
        __shared__ uint32_t codes[GF_DEFLATE_SYMBOLS]; // each << 8 | its length
        __shared__ Tile tile;
        __shared__ gf::Spacer<THREADS> spacer;
        __shared__ Tokens::Scan::TempStorage storage;
        const gf_view strip = gf_strip_of(&strips, &band, blockIdx.x);
        gf_png_codebook *book = book_of(strips, scratch, blockIdx.x);
        uint8_t *const chunk = bytes + spacer.strip_offset(summaries), *out = chunk;
        unsigned carried = book->prefix_bits;
        tile.clear();
        if (threadIdx.x < GF_DEFLATE_SYMBOLS)
            codes[threadIdx.x] = book->codes[threadIdx.x] << 8 | book->lengths[threadIdx.x];
        if (threadIdx.x <= carried / 8)
            tile.byte(threadIdx.x) = book->prefix[threadIdx.x];

        const auto length_of = [](gf_token token) {
            return codes[token.symbol] % 256 + gf_bits_after(token.symbol);
        };
        Tokens tokens(gf_png_filtered(book), gf_png_filtered_size(&strip));
        while (tokens.advance(storage)) {
            unsigned length = 0;
            tokens.for_each([&](gf_token token) { length += length_of(token); });
            const auto place = spacer.claim(length);
            unsigned at = carried + place.start;
            tokens.for_each([&](gf_token token) {
                const uint32_t code = codes[token.symbol];
                tile.put(at, code >> 8 | token.extra << code % 256, length_of(token));
                at += length_of(token);
            });
            out = write_out(tile, (carried + place.total) / 8, out);
            carried = tile.rewind(carried + place.total);
        }

        const unsigned stored = GF_ROUND_UP(carried + 3, 8);
        if (threadIdx.x == 0)
            tile.put(stored, 0xFFFF0000, 32);
        out = write_out(tile, stored / 8 + 4, out);
        const uint32_t crc = gf::block_crc(chunk + 4, out - chunk - 4);
        if (threadIdx.x == 0)
            gf_store_be(out, GF_PNG_CRC_BYTES, crc);
    }
};

} // namespace

void gf_png_measure_cuda(const gf_call *call)
{
    const auto &strips = gf::args_of<gf_strips>(call);
    gf::launch_groupable(call, call->in.bottom - call->in.top,
                         FilterRows{{}, strips, call->in, call->scratch});
    gf::launch_groupable(call, gf_strip_count(&strips, &call->in),
                         Measure{{},
                                 strips,
                                 call->in,
                                 call->scratch,
                                 reinterpret_cast<gf_strip_summary *>(call->out.data)});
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
