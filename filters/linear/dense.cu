// Other kernels of small radius on bytes, in one pass: the tile's input waits in shared memory.
#define GF_REAL_BITS 32

#include "filters/linear/tile.cuh"

namespace
{

// Lifted, or scaled, as bytes.cuh tells.
template <int R>
struct Dense {
    float grid[2 * R + 1][2 * R + 1], offset;
    int height; // rows of the grid in use
};

struct alignas(16) InputRow {
    uint32_t word[THREADS];

    // A chunk and its margins.
    template <int MARGIN>
    __device__ auto span(int chunk) const
    {
        uint4 parts[GF_DIV_UP(CHUNK + 2 * MARGIN, CHUNK)];
#pragma unroll
        for (int k = 0; k < GF_COUNT(parts); k++)
            parts[k] = reinterpret_cast<const uint4 *>(word)[chunk + k];
        Words<sizeof parts / 4> words;
        memcpy(&words, parts, sizeof words);
        return words;
    }
};

template <int C, int R>
__device__ Words<4> correlate(const InputRow *middle, int chunk, const Dense<R> &filter)
{
    constexpr int MARGIN = Tile<C, R>::MARGIN;
    float sums[CHUNK];
#pragma unroll
    for (float &sum : sums)
        sum = filter.offset;
        // Indexed at run time, a small grid would be copied to slow local memory.
#pragma unroll(R <= 2 ? 2 * R + 1 : 1)
    for (int k = 0; k <= 2 * R; k++) {
        if (k >= filter.height)
            continue;
        const auto span = middle[k - filter.height / 2].template span<MARGIN>(chunk);
#pragma unroll
        for (int t = 0; t <= 2 * R; t++)
#pragma unroll
            for (int i = 0; i < CHUNK; i++)
                sums[i] = fmaf(filter.grid[k][t],
                               __uint_as_float(span.byte(MARGIN + i + (t - R) * C)), sums[i]);
    }
    if constexpr (C % 2 == 0) {
        const auto span = middle->template span<MARGIN>(chunk);
#pragma unroll
        for (int i = C - 1; i < CHUNK; i += C)
            sums[i] = __uint_as_float(span.byte(MARGIN + i)) * LIFT;
    }
    return make_words<4>([&](int word) { return pack_values(sums + 4 * word, SUM_SCALE); });
}

template <int C, int R>
__global__ __launch_bounds__(THREADS) void dense_kernel(Tile<C, R> tile, Dense<R> filter)
{
    __shared__ InputRow rows[Tile<C, R>::READS];
    const auto words = tile.read();
#pragma unroll
    for (int k = 0; k < GF_COUNT(rows); k++)
        rows[k].word[threadIdx.x] = words.word[k];
    __syncthreads();
    tile.write(
        [&](int row, int chunk, int) { return correlate<C>(rows + R + row, chunk, filter); });
}

template <int C, int R>
void launch_dense(const gf_call *call)
{
    const auto &args = args_of<gf_linear_args>(call);
    const float *grid = static_cast<float *>(call->step->table) + args.column_taps;
    Dense<R> filter = {{}, float(args.offset) * SUM_SCALE, args.grid_height};
    for (int k = 0; k < args.grid_height; k++)
        center_weights(filter.grid[k], grid + k * args.grid_width, args.grid_width, LIFT);
    launch(call, dense_kernel<C, R>, Tile<C, R>::grid(call), THREADS, Tile<C, R>(call), filter);
}

} // namespace

bool gf::try_dense(const gf_call *call)
{
    return args_of<gf_linear_args>(call).grid_height > 1 &&
           with_tile<2, 3, 6, 9>(
               call, [&](auto channels, auto radius) { launch_dense<channels, radius>(call); });
}
