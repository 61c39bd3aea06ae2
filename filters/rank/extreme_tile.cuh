// Erosion and dilation of bytes in one pass, from radius 3 on.
//
// A block makes 8 rows. Threads go down the columns, a word each, and leave in shared memory a cell
// for each column: its 8 rows as 4 pairs. The same method then goes along the cells.
#ifndef GF_FILTERS_RANK_EXTREME_TILE_CUH
#define GF_FILTERS_RANK_EXTREME_TILE_CUH

#include "filters/columns.cuh"
#include "filters/rank/pairs.cuh"

namespace gf
{

template <bool GREATEST>
struct ExtremeTile : Groupable<256, 4> {
    static constexpr int MAX_RADIUS = 40, RUN = 8, COLUMNS = 4 * THREAD_BOUND;
    Bordered in;
    gf_view out;
    int radius, margin, width; // the last two in bytes

    template <int N>
    __device__ static Words<N> extreme(const Words<N> &a, const Words<N> &b)
    {
        return make_words<N>([&](int i) {
            const Pair first = {a.word[i]}, second = {b.word[i]};
            return (GREATEST ? greater(first, second) : lesser(first, second)).bits;
        });
    }

    // The extremes of RUN windows, which start at `at(0)`, `at(1)` and so on. Each is made of the
    // items that all share, some before those and some after.
    template <int N, class At>
    __device__ void slide(Words<N> (&results)[RUN], At at) const
    {
        const int size = 2 * radius + 1;
        Words<N> after[RUN - 1];
#pragma unroll
        for (int k = 0; k < RUN - 1; k++) {
            results[k] = at(k);
            after[k] = at(size + k);
        }
        Words<N> &shared = results[RUN - 1];
        shared = make_words<N>([](int) { return GREATEST ? 0 : 0x00FF00FF; });
#pragma unroll 2
        for (int k = RUN - 1; k < size; k += 2)
            shared = extreme(shared, extreme(at(k), at(k + 1)));
#pragma unroll
        for (int k = RUN - 2; k >= 0; k--)
            results[k] = extreme(results[k], results[k + 1]);
#pragma unroll
        for (int k = 1; k < RUN; k++) {
            after[0] = k > 1 ? extreme(after[0], after[k - 1]) : after[0];
            results[k] = extreme(results[k], after[0]);
        }
    }

    // Where a column lies in shared memory, so that neither direction has bank conflicts.
    __device__ static unsigned padded(unsigned column)
    {
        return column + column / 8;
    }

    // `x` is a byte of the row, and `rows` are those of the tile, through the border.
    __device__ void down(Words<2> (&results)[RUN], const int *rows, int x) const
    {
        if (__all_sync(~0u, x >= 0 && x + 4 <= in.width * in.channels)) {
            const Column<GF_U8> column = {in.row_0 + x, in.stride};
            return slide(results, [&](int k) {
                const uint32_t word = column.read<uint32_t>(rows[k]);
                return Words<2>{word & 0x00FF00FF, __byte_perm(word, 0, 0x4341)};
            });
        }
        Column<GF_U8> columns[4];
        in.word_columns(columns, x, margin);
        slide(results, [&](int k) {
            return make_words<2>([&](int i) {
                return columns[i].read(rows[k]) + 65536 * columns[i + 2].read(rows[k]);
            });
        });
    }

    __device__ void fill_cells(uint4 *cells, const int *rows, int x) const
    {
        Words<2> results[RUN];
        down(results, rows, x);
#pragma unroll
        for (int j = 0; j < 4; j++) {
            const auto pair = [&](int k) {
                return __byte_perm(results[k].word[j % 2], results[k + 1].word[j % 2],
                                   j / 2 ? 0x7632 : 0x5410);
            };
            cells[padded(4 * threadIdx.x) + j] = {pair(0), pair(2), pair(4), pair(6)};
        }
    }

    // A thread makes one channel of RUN pixels. A column of results is its rows as bytes.
    __device__ void along(uint2 *columns, const uint4 *cells) const
    {
        const unsigned channels = in.channels, t = threadIdx.x;
        const unsigned first = t + (RUN - 1) * channels * in.pixel_of(t);
        Words<4> results[RUN];
        slide(results, [&](int k) {
            const uint4 cell = cells[padded(margin + first + (k - radius) * channels)];
            return Words<4>{cell.x, cell.y, cell.z, cell.w};
        });
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            const uint32_t *pairs = results[k].word;
            columns[padded(first + k * channels)] = {__byte_perm(pairs[0], pairs[1], 0x6420),
                                                     __byte_perm(pairs[2], pairs[3], 0x6420)};
        }
    }

    __device__ void write(const uint2 *four, int x, int top) const
    {
        const uint2 a = four[0], b = four[1], c = four[2], d = four[3];
        uint8_t *to = rows_below(out.data + x, top - out.top, out.stride);
#pragma unroll
        for (int k = 0; k < RUN; k++)
            if (top + k < out.bottom)
                *reinterpret_cast<uint32_t *>(rows_below(to, k, out.stride)) =
                    k < 4 ? pack_bytes(a.x, b.x, c.x, d.x, k)
                          : pack_bytes(a.y, b.y, c.y, d.y, k - 4);
    }

    __device__ void operator()() const
    {
        __shared__ int rows[2 * MAX_RADIUS + RUN];
        __shared__ uint4 cells[COLUMNS + COLUMNS / 8];
        __shared__ uint2 columns[COLUMNS + COLUMNS / 8];
        const int t = threadIdx.x, left = blockIdx.x * width, top = out.top + blockIdx.y * RUN;
        const int bytes = min(width, in.width * in.channels - left);

        if (t < 2 * radius + RUN)
            rows[t] = in.row(min(top + t, out.bottom - 1 + 2 * radius) - radius);
        __syncthreads();
        if (4 * (t - t % WARP) < bytes + 2 * margin)
            fill_cells(cells, rows, left - margin + 4 * t);
        __syncthreads();
        if (t < width / RUN)
            along(columns, cells);
        __syncthreads();
        if (4 * t < bytes)
            write(columns + padded(4 * t), left + 4 * t, top);
    }

    static void launch(const gf_call *call)
    {
        constexpr int UNIT = 96; // whole runs of any pixels, and whole sectors
        const int radius = call->step->halo;
        const int margin = GF_ROUND_UP(radius * gf_channels(call->in.shape.layout), 4);
        const int width = (COLUMNS - 2 * margin) / UNIT * UNIT;
        launch_groupable(call, grid_over(call, gf_row_samples(call->out.shape), width, RUN),
                         ExtremeTile{{}, Bordered(call), call->out, radius, margin, width});
    }
};

} // namespace gf

#endif
