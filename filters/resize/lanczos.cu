// Shrinking 8-bit colour with Lanczos, by up to about 5.
//
// Each input row lies under six output rows. A thread goes down four columns of a tile, converts
// each sample once and adds it to those six. Then a thread sums along four rows at one pixel.
#include "filters/columns.cuh"
#include "filters/resize/resize.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 128, ROWS = 16, OVERLAP = 6, INPUT_ROWS = 112, TABLE_WORDS = 1536;

// Without alpha, bytes are read as floats and the weights scaled to suit, as in linear/bytes.cuh.
constexpr float LIFT = 0x1p100f, SUM_SCALE = 0x1p-49f;

struct Shared {
    // Four rows of a column are one vector. The odd strides spread them over the banks.
    static constexpr int SAMPLE_STRIDE = THREADS + 1;
    float4 sums[ROWS / 4][4 * SAMPLE_STRIDE + 6];

    // Output row `i` takes the input rows from start[i] up to start[i + OVERLAP].
    int start[ROWS + OVERLAP];
    alignas(16) float weights[INPUT_ROWS][8]; // of those rows, with row `i` in place i % OVERLAP
    uint32_t table[TABLE_WORDS];              // the tile's taps along a row

    __device__ float4 *sum(int group, unsigned sample)
    {
        return &sums[group][sample % 4 * SAMPLE_STRIDE + sample / 4];
    }
};

template <int C>
struct Lanczos : Groupable<THREADS, 5> {
    gf_view in, out;
    gf_resize_args args;
    const void *table;
    int across; // output pixels in a tile

    __device__ int start(int top, int i) const
    {
        const int last = min(ROWS, out.bottom - top) - 1;
        const int first = __ldg(&gf_taps_at(table, args.y, top + min(i, last))->first);
        const gf_taps *ended = gf_taps_at(table, args.y, top + GF_CLAMP(i - OVERLAP, 0, last));
        const int end = __ldg(&ended->first) + __ldg(&ended->count);
        return i > last && i >= OVERLAP ? max(first, end) : first;
    }

    // The way down has only one load in flight, so the rows should be waiting in L2.
    __device__ void prefetch(int first, int end, int top, int bottom) const
    {
        const int x = min(first + int(threadIdx.x % 8) * 128, end - 1);
        for (int y = top + threadIdx.x / 8; y < bottom && threadIdx.x % 8 < 5; y += THREADS / 8)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(gf_row(&in, y) + x));
    }

    __device__ void fill_weights(Shared &shared, int top, int first_row) const
    {
        const int i = threadIdx.x / 8, from = start(top, i), to = start(top, i + OVERLAP);
        const gf_taps *taps = gf_taps_at(table, args.y, min(top + i, out.bottom - 1));
        const int count = __ldg(&taps->count);
        shared.start[i] = from;
        shared.start[i + OVERLAP] = to;
        for (int k = threadIdx.x % 8; k < to - from; k += 8)
            shared.weights[from - first_row + k][i % OVERLAP] =
                k < count ? __ldg(taps->weight + k) * (C == 3 ? LIFT : 1) : 0;
    }

    // Between two starts, the same output rows are under way.
    __device__ void sum_down(Shared &shared, int x, int y, int bottom) const
    {
        float run[ROWS][4] = {}, total[ROWS][4] = {};
        const float *weights = shared.weights[0];
        const Column<GF_U8> column = {gf_row(&in, 0) + x, int(in.stride)};
        Words<1> quad = {column.at<uint32_t>(y)};
#pragma unroll
        for (int newest = 0; newest < ROWS + OVERLAP - 1; newest++) {
            const int oldest = newest - (OVERLAP - 1);
            const auto each = [&](auto visit) {
#pragma unroll
                for (int i = 0; i < 4 * ROWS; i++)
                    if (i / 4 >= oldest && i / 4 <= newest)
                        visit(i / 4, i % 4);
            };
#pragma unroll 1
            for (const int stop = shared.start[newest + 1]; y < stop; weights += 8) {
                float term[4];
#pragma unroll
                for (int j = 0; j < 4; j++)
                    term[j] =
                        C == 3 ? __uint_as_float(quad.byte(j)) : resize_term<GF_U8, C>(quad, j);
                quad = {column.at<uint32_t>(min(++y, bottom - 1))};
                each([&](int i, int j) { run[i][j] += weights[i % OVERLAP] * term[j]; });
                if (__builtin_expect(y % unsigned(GF_RESIZE_RUN) == 0, 0))
                    each([&](int i, int j) {
                        total[i][j] += run[i][j];
                        run[i][j] = 0;
                    });
            }
#pragma unroll
            for (int j = 0; j < 4 && oldest >= 0; j++) {
                total[oldest][j] += run[oldest][j];
                if (oldest % 4 == 3)
                    *shared.sum(oldest / 4,
                                4 * threadIdx.x + j) = {total[oldest - 3][j], total[oldest - 2][j],
                                                        total[oldest - 1][j], total[oldest][j]};
            }
        }
    }

    // The tile's columns start at sample `first`. Four taps further on is C vectors further on.
    __device__ static void sum_along(float (&total)[4][C], Shared &shared, const gf_taps *taps,
                                     int group, int first)
    {
        const float4 *sums[4][C];
#pragma unroll
        for (int i = 0; i < 4 * C; i++)
            sums[i / C][i % C] = i < 4 ? shared.sum(group, taps->first * C - first + i)
                                       : sums[(i - 4) / C][(i - 4) % C] + 1;
        const auto add = [&](int quad, int k) {
            const float weight = taps->weight[4 * quad + k];
#pragma unroll
            for (int c = 0; c < C; c++) {
                const float4 rows = sums[k][c][quad * C];
                total[0][c] += weight * rows.x;
                total[1][c] += weight * rows.y;
                total[2][c] += weight * rows.z;
                total[3][c] += weight * rows.w;
            }
        };
        const unsigned count = taps->count;
#pragma unroll 1
        for (int quad = 0; quad < int(count / 4); quad++)
#pragma unroll
            for (int k = 0; k < 4; k++)
                add(quad, k);
#pragma unroll
        for (int k = 0; k < 3; k++)
            if (k < int(count % 4))
                add(count / 4, k);
    }

    __device__ static uint32_t finish(const float (&sums)[C])
    {
        return pack_values<1, GF_U8>([&](int c) {
                   if constexpr (C == 4)
                       return c == 3 ? sums[3] * 255 : gf_uncovered(sums[c], sums[3], GF_U8);
                   else
                       return c == 3 ? 0 : sums[c % C] * (1 / SUM_SCALE);
               })
            .word[0];
    }

    // Lanes four apart have neighbouring pixels. Without alpha, four of those make three words.
    __device__ void write(const float (&total)[4][C], int x, int y, int right) const
    {
        const int place = C == 3 ? x % 4u : 0, offset = x * C + place;
        uint8_t *const to = rows_below(out.data + offset, y - out.top, out.stride);
        const int rows = place < 3 && offset < right * C ? out.bottom - y : 0;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            uint32_t word = finish(total[k]);
            if (C == 3)
                word = __funnelshift_r(word << 8, __shfl_sync(~0u, word, threadIdx.x + 4),
                                       8 * place + 8);
            if (k < rows)
                *reinterpret_cast<uint32_t *>(rows_below(to, k, out.stride)) = word;
        }
    }

    __device__ void operator()() const
    {
        __shared__ Shared shared;
        const int left = blockIdx.x * across, right = min(left + across, out.shape.width);
        const int top = out.top + blockIdx.y * ROWS, t = threadIdx.x;
        const gf_taps *taps = gf_taps_at(table, args.x, left),
                      *last = gf_taps_at(table, args.x, right - 1);
        const int first = __ldg(&taps->first) * C & ~3,
                  end = (__ldg(&last->first) + __ldg(&last->count)) * C;
        const gf_rows rows = {start(top, 0), start(top, ROWS + OVERLAP - 1)};

        prefetch(first, end, rows.top, rows.bottom);
        fill_weights(shared, top, rows.top);
#pragma unroll 4
        for (int i = t; 4 * i < (right - left) * args.x.stride; i += THREADS)
            shared.table[i] = __ldg(reinterpret_cast<const uint32_t *>(taps) + i);
        __syncthreads();
        if (first + 4 * t < end)
            sum_down(shared, first + 4 * t, rows.top, rows.bottom);
        __syncthreads();
        for (int x = left + t / 4; x - t % WARP / 4 < right; x += THREADS / 4) {
            float total[4][C] = {};
            const int i = min(x, right - 1) - left;
            sum_along(total, shared, gf_taps_at(shared.table, {0, args.x.stride}, i), t % 4, first);
            write(total, x, top + t % 4 * 4, right);
        }
    }
};

// Rounding can put a seventh window over a row.
bool overlaps_little(const gf_call *call, gf_axis y)
{
    for (int i = call->out.top; i + OVERLAP < call->out.bottom; i++) {
        const gf_taps *taps = gf_taps_at(call->step->table, y, i);
        if (taps->first + taps->count > gf_taps_at(call->step->table, y, i + OVERLAP)->first)
            return false;
    }
    return true;
}

} // namespace

bool gf::try_lanczos(const gf_call *call)
{
    const auto &args = args_of<gf_resize_args>(call);
    const gf_axis x = args.x, y = args.y;
    const int channels = gf_channels(call->in.shape.layout);
    if (call->in.shape.depth != GF_U8 || channels < 3 || x.scale < 1 || y.scale < 1 ||
        x.most > GF_RESIZE_RUN || y.most <= (OVERLAP - 1) * y.scale ||
        (ROWS - 1) * y.scale + y.most + 2 > INPUT_ROWS || !overlaps_little(call, y))
        return false;

    // A tile starts up to 3 samples early, and its outputs are whole words.
    const int across =
        gf_tile_outputs(x, (4 * THREADS - 3) / channels, 4 * TABLE_WORDS / x.stride) / 4 * 4;
    if (across == 0)
        return false;
    with_constant<3, 4>(channels, [&](auto constant) {
        launch_groupable(call, grid_over(call, call->out.shape.width, across, ROWS),
                         Lanczos<constant>{{}, call->in, call->out, args, call->table, across});
    });
    return true;
}
