// Tiles of an 8-bit image. Each of a block's threads first reads one word of every row, margins
// included. After a turn through shared memory, each makes 16 bytes of some of the rows.
#ifndef GF_FILTERS_LINEAR_TILE_CUH
#define GF_FILTERS_LINEAR_TILE_CUH

#include "filters/columns.cuh"
#include "filters/linear/bytes.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 128, ROWS = 16, CHUNK = 16;

template <int C, int R>
struct Tile {
    static constexpr int READS = ROWS + 2 * R;
    static constexpr int MARGIN = GF_ROUND_UP(R * C, 4);                     // in bytes
    static constexpr int WIDTH = (4 * THREADS - 2 * MARGIN) / CHUNK * CHUNK; // likewise

    Bordered in;
    gf_view out;
    int halo;

    explicit Tile(const gf_call *call) : in(call), out(call->out), halo(call->step->halo)
    {
    }

    __device__ int top() const
    {
        return out.top + blockIdx.y * ROWS;
    }

    __device__ Words<READS> read() const;

    // Stores `make(row, chunk, x)` for each of this thread's chunks; the first two count from the
    // tile's corner.
    template <class Make>
    __device__ void write(Make make) const
    {
        constexpr unsigned CHUNKS = WIDTH / CHUNK;
        const unsigned count = min(ROWS, out.bottom - top()) * CHUNKS;
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < count; i += THREADS) {
            const int row = i / CHUNKS, chunk = i % CHUNKS, x = blockIdx.x * WIDTH + chunk * CHUNK;
            if (x < out.shape.width * C)
                store(rows_below(out.data + x, top() - out.top + row, out.stride), 0, CHUNK,
                      make(row, chunk, x));
        }
    }

    static dim3 grid(const gf_call *call)
    {
        return grid_over(call, gf_row_samples(call->out.shape), WIDTH, ROWS);
    }
};

constexpr int BATCH = 8; // rows whose loads are in flight together

// The word at byte `x` of `count` rows from `top`, through the border. Rows outside `needed` are 0.
__device__ __noinline__ void gather(uint32_t *words, Bordered in, int x, int top, int count,
                                    gf_rows needed)
{
    Column<GF_U8> columns[4];
    in.word_columns(columns, x, CHUNK);
    for (int first = 0; first < count; first += BATCH) {
        const int wanted = top + first + threadIdx.x % BATCH;
        const int mine = wanted >= needed.top && wanted < needed.bottom ? in.row(wanted) : -1;
        const auto batch = make_words<BATCH>([&](int k) {
            const int y = __shfl_sync(~0u, mine, k);
            return pack<1, GF_U8>([&](int i) { return columns[i].read(y); }).word[0];
        });
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            words[first + k] = batch.word[k];
    }
}

template <int C, int R>
__device__ auto Tile<C, R>::read() const -> Words<READS>
{
    const int x = blockIdx.x * WIDTH - MARGIN + 4 * threadIdx.x, y = top() - R;
    const gf_rows needed = {out.top - halo, out.bottom + halo};
    const bool inside = x >= 0 && x + 4 <= in.width * C && y >= max(0, needed.top) &&
                        y + READS <= min(in.height, needed.bottom);
    if (__all_sync(~0u, inside)) {
        const uint8_t *first = rows_below(in.row_0 + x, y, in.stride);
        return make_words<READS>(
            [&](int k) { return load<1>(rows_below(first, k, in.stride)).word[0]; });
    }
    uint32_t words[GF_ROUND_UP(READS, BATCH)];
    gather(words, in, x, y, READS, needed);
    return make_words<READS>([&](int k) { return words[k]; });
}

// Calls `body` with the channels and one of the RADII as constants, unless the filter is too large.
// Radii between those are padded with weights of zero.
template <int... RADII, class Body>
bool with_tile(const gf_call *call, Body body)
{
    const int radius = GF_MAX(call->step->halo, args_of<gf_linear_args>(call).grid_width / 2);
    const auto run = [&](auto padded) {
        with_channels(call->out.shape, [&](auto channels) { body(channels, padded); });
        return true;
    };
    return ((radius <= RADII && run(std::integral_constant<int, RADII>())) || ...);
}

} // namespace

#endif
