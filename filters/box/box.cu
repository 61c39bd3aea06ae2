// Radius 1 and 2 on bytes keep their window in registers. Other integer boxes run column sums down
// a tile and take differences of prefix sums across it. Floats take two plain passes.
#include <cub/block/block_scan.cuh>

#include "filters/box/box.h"
#include "filters/window.cuh"

namespace
{

using namespace gf;

// gf_box_weighted_mean() on a pixel of 8-bit sums. A float estimate, made a little low, is at most
// one short of each quotient.
template <int C>
__device__ void weighted_means(uint32_t *pixel, uint32_t area, uint32_t alpha)
{
    const uint32_t weight = pixel[C - 1];
    const float inverse = __fdividef(0.999999f, float(weight));
#pragma unroll
    for (int c = 0; c < C - 1; c++) {
        const uint32_t sum = pixel[c] + weight / 2;
        const uint32_t low = __float_as_uint(__fmaf_rz(float(sum), inverse, 8388608.0f)) & 0xFF;
        pixel[c] = weight <= area / 2 ? 0 : low + (sum - low * weight >= weight);
    }
    pixel[C - 1] = alpha;
}

template <int C, int R>
struct SmallBox {
    static constexpr int RADIUS = R, CHANNELS = C, ROWS = 8;
    static constexpr uint32_t AREA = (2 * R + 1) * (2 * R + 1);
    static constexpr bool ALPHA = C % 2 == 0;
    gf_border border;

    // Sums across the window: two to a word, unless weighting by alpha makes them too large.
    using Row = Words<ALPHA ? CHUNK : PAIRS>;

    __device__ Row prepare(const Span<R * C> &span) const
    {
        Row row = {};
#pragma unroll
        for (int k = 0; k < GF_COUNT(row.word); k++) {
#pragma unroll
            for (int dx = -R * C; dx <= R * C; dx += C) {
                if constexpr (ALPHA)
                    row.word[k] +=
                        span.byte(k + dx) * (k % C == C - 1 ? 1 : span.byte((k | (C - 1)) + dx));
                else
                    row.word[k] += span.pair(pair_start(k) + dx);
            }
        }
        return row;
    }

    // The mean is in the top byte.
    __device__ static uint32_t mean(uint32_t sum)
    {
        constexpr uint32_t INVERSE = (1 << 24) / AREA + 1;
        return sum * INVERSE + AREA / 2 * INVERSE;
    }

    __device__ Words<4> combine(const Row (&rows)[2 * R + 1]) const
    {
        Row total = {};
#pragma unroll
        for (int k = 0; k < GF_COUNT(total.word); k++)
#pragma unroll
            for (const Row &row : rows)
                total.word[k] += row.word[k];

        if constexpr (ALPHA) {
#pragma unroll
            for (int i = 0; i < CHUNK; i += C)
                weighted_means<C>(total.word + i, AREA, mean(total.word[i + C - 1]) >> 24);
            return pack<4, GF_U8>([&](int i) { return total.word[i]; });
        } else {
            return make_words<4>([&](int i) {
                const uint32_t even = total.word[2 * i], odd = total.word[2 * i + 1];
                return pack_bytes(mean(even & 0xFFFF), mean(odd & 0xFFFF), mean(even >> 16),
                                  mean(odd >> 16), 3);
            });
        }
    }

    __device__ uint32_t sample(const gf_view &in, int i, int y) const
    {
        const bool weighted = gf_box_weight_index(i, C) >= 0;
        uint32_t sum = 0, weights = 0;
        int columns[2 * R + 1];
#pragma unroll
        for (int k = 0; k <= 2 * R; k++)
            columns[k] = gf_border_index(i / C + k - R, in.shape.width, border);
#pragma unroll
        for (int dy = -R; dy <= R; dy++) {
            const uint8_t *row = gf_border_row(&in, y + dy, border);
#pragma unroll
            for (int x : columns) {
                const bool inside = row && x >= 0;
                const uint32_t weight = !weighted ? 1 : inside ? row[x * C + C - 1] : 0;
                sum += inside ? row[x * C + i % C] * weight : 0;
                weights += weight;
            }
        }
        return !weighted             ? mean(sum) >> 24
               : weights <= AREA / 2 ? 0
                                     : (sum + weights / 2) / weights;
    }
};

constexpr int THREADS = 256;

// A block's share of the image. Its threads span `margin` more pixels on each side.
struct Tiling {
    int width, rows, margin;
};

template <class T, int N>
struct Sums {
    T sum[N];

    __device__ Sums operator+(Sums other) const
    {
#pragma unroll
        for (int i = 0; i < N; i++)
            other.sum[i] += sum[i];
        return other;
    }
};

// Turns a block's column sums, PIXELS to a thread, into sums across the window.
template <class T, int N, int PIXELS>
struct RowScan {
    using Pixel = Sums<T, N>;
    using Scan = cub::BlockScan<Pixel, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    typename Scan::TempStorage scan;
    T prefix[N][PIXELS][THREADS]; // with threads side by side, no bank conflicts

    // The scan's own barrier keeps these writes behind the reads of the row before.
    __device__ void add_up(const Pixel (&columns)[PIXELS])
    {
        Pixel running = columns[0];
#pragma unroll
        for (int k = 1; k < PIXELS; k++)
            running = running + columns[k];
        Scan(scan).ExclusiveScan(running, running, Pixel{},
                                 [](const Pixel &a, const Pixel &b) { return a + b; });
#pragma unroll
        for (int k = 0; k < PIXELS; k++) {
            running = running + columns[k];
#pragma unroll
            for (int c = 0; c < N; c++)
                prefix[c][k][threadIdx.x] = running.sum[c];
        }
        __syncthreads();
    }

    // For channel `c` of this thread's pixel `k`.
    __device__ T window(int k, int c, int radius) const
    {
        const auto up_to = [&](int x) {
            const unsigned from_far_left = x + PIXELS * THREADS; // rounds the division down
            return prefix[c][from_far_left % PIXELS]
                         [threadIdx.x + from_far_left / PIXELS - THREADS];
        };
        return up_to(k + radius) - up_to(k - radius - 1);
    }
};

// A thread's place in its tile.
template <int PIXELS>
struct Place {
    int x, top, bottom;
    bool writes;

    __device__ Place(const gf_view &out, Tiling tiling)
    {
        const int left = blockIdx.x * tiling.width;
        x = left - tiling.margin + threadIdx.x * PIXELS;
        top = out.top + blockIdx.y * tiling.rows;
        bottom = min(top + tiling.rows, out.bottom);
        writes = x >= left && x < min(left + tiling.width, out.shape.width);
    }
};

constexpr int BYTE_PIXELS = 8;

// A thread's pixels of any row, seen through the border.
template <int C>
struct ByteSource {
    using Pixels = Words<BYTE_PIXELS * C / 4>;
    int column[BYTE_PIXELS];
    bool needed, inside;

    __device__ ByteSource(int x, int width, int end, gf_border border)
        : needed(x < end), inside(x >= 0 && x + BYTE_PIXELS <= width)
    {
#pragma unroll
        for (int k = 0; k < BYTE_PIXELS; k++)
            column[k] = gf_border_index(x + k, width, border) * C;
    }

    __device__ Pixels read(const uint8_t *row) const
    {
        if (!row || !needed)
            return {};
        if (inside)
            return load<BYTE_PIXELS * C / 4>(row + column[0]);
        return pack<BYTE_PIXELS * C / 4, GF_U8>(
            [&](int i) { return column[i / C] < 0 ? 0 : __ldg(row + column[i / C] + i % C); });
    }
};

template <int C, int N>
__device__ void accumulate(Sums<uint32_t, C> (&columns)[BYTE_PIXELS], const Words<N> &pixels,
                           int sign)
{
#pragma unroll
    for (int i = 0; i < BYTE_PIXELS * C; i++) {
        const int alpha = gf_box_weight_index(i, C);
        columns[i / C].sum[i % C] +=
            pixels.byte(i) * (alpha < 0 ? sign : sign * pixels.byte(alpha));
    }
}

// Multiplying by `factor` and dropping 32 + `shift` bits divides any sum below 2^31 by the area.
struct Reciprocal {
    uint32_t factor, shift;

    explicit Reciprocal(uint32_t area) : shift(31 - __builtin_clz(area))
    {
        factor = uint32_t((uint64_t(1) << (32 + shift)) / area + 1);
    }
};

template <int C>
__global__ __launch_bounds__(THREADS, 2) void byte_box(gf_view in, gf_view out, gf_border border,
                                                       gf_box_args args, Tiling tiling,
                                                       Reciprocal inverse)
{
    __shared__ RowScan<uint32_t, C, BYTE_PIXELS> scan;
    const Place<BYTE_PIXELS> place(out, tiling);
    const int radius = args.radius, right = min(int(blockIdx.x + 1) * tiling.width, in.shape.width);
    const ByteSource<C> source(place.x, in.shape.width, right + radius, border);
    const auto read = [&](int y) { return source.read(gf_border_row(&in, y, border)); };

    Sums<uint32_t, C> columns[BYTE_PIXELS] = {};
    for (int y = place.top - radius; y <= place.top + radius; y += 4) {
        typename ByteSource<C>::Pixels ahead[4] = {}; // several loads in flight
#pragma unroll
        for (int k = 0; k < 4; k++)
            if (y + k <= place.top + radius)
                ahead[k] = read(y + k);
#pragma unroll
        for (int k = 0; k < 4; k++)
            accumulate(columns, ahead[k], 1);
    }

    for (int y = place.top; y < place.bottom; y++) {
        // The next row's loads travel while this row is scanned.
        const auto gained = read(min(y + 1, place.bottom - 1) + radius), lost = read(y - radius);
        scan.add_up(columns);
        if (place.writes) {
            const auto mean = [&](uint32_t sum) {
                return __umulhi(sum + args.area / 2, inverse.factor) >> inverse.shift;
            };
            uint32_t level[BYTE_PIXELS * C];
#pragma unroll
            for (int i = 0; i < BYTE_PIXELS * C; i++) {
                level[i] = scan.window(i / C, i % C, radius);
                if constexpr (C % 2)
                    level[i] = mean(level[i]);
                else if (i % C == C - 1)
                    weighted_means<C>(level + i + 1 - C, args.area, mean(level[i]));
            }
            store(gf_row(&out, y), place.x * C, out.shape.width * C,
                  pack<BYTE_PIXELS * C / 4, GF_U8>([&](int i) { return level[i]; }));
        }
        accumulate(columns, gained, 1);
        accumulate(columns, lost, -1);
    }
}

constexpr int WIDE_PIXELS = 16;

// Any integer box, in 64 bits. A block makes one channel, since shared memory holds no more.
__global__ __launch_bounds__(THREADS) void wide_box(gf_view in, gf_view out, gf_border border,
                                                    gf_box_args args, Tiling tiling)
{
    __shared__ RowScan<uint64_t, 1, WIDE_PIXELS> scan;
    const Place<WIDE_PIXELS> place(out, tiling);
    const int channels = gridDim.z, c = blockIdx.z, alpha = gf_box_weight_index(c, channels);
    Sums<uint64_t, 1> columns[WIDE_PIXELS] = {}, weights[WIDE_PIXELS] = {};

    int offset[WIDE_PIXELS];
#pragma unroll
    for (int k = 0; k < WIDE_PIXELS; k++)
        offset[k] = gf_border_index(place.x + k, in.shape.width, border) * gf_pixel_bytes(in.shape);
    const auto slide = [&](int y, int64_t sign) {
        const uint8_t *row = gf_border_row(&in, y, border);
#pragma unroll
        for (int k = 0; k < WIDE_PIXELS; k++) {
            if (!row || offset[k] < 0)
                continue;
            columns[k].sum[0] += sign * gf_box_term(row + offset[k], c, alpha, in.shape.depth);
            weights[k].sum[0] +=
                alpha < 0 ? 0 : sign * gf_load(row + offset[k], alpha, in.shape.depth);
        }
    };

    for (int y = place.top - 2 * args.radius; y < place.bottom; y++) {
        slide(y + args.radius, 1);
        if (y < place.top)
            continue;
        uint64_t weight[WIDE_PIXELS];
        if (alpha >= 0)
            scan.add_up(weights);
        for (int k = 0; k < WIDE_PIXELS; k++)
            weight[k] = alpha >= 0 && place.writes ? scan.window(k, 0, args.radius) : args.area;
        scan.add_up(columns);
#pragma unroll 1
        for (int k = 0; k < WIDE_PIXELS && place.writes && place.x + k < out.shape.width; k++)
            gf_store(gf_row(&out, y), (place.x + k) * channels + c, out.shape.depth,
                     gf_box_weighted_mean(scan.window(k, 0, args.radius), weight[k], args.area));
        slide(y - args.radius, -1);
    }
}

// Equal tiles across; and down, enough of them to fill a large GPU, if each repays its start-up.
Tiling tile(const gf_call *call, int radius, int thread_pixels)
{
    constexpr int BLOCKS_WANTED = 528;
    const int width = call->out.shape.width, rows = call->out.bottom - call->out.top;
    const int margin = GF_ROUND_UP(radius + 1, 16);
    const int across = GF_DIV_UP(width, THREADS * thread_pixels - 2 * margin);
    const int down = GF_MAX(BLOCKS_WANTED / across, 1);
    return {GF_ROUND_UP(GF_DIV_UP(width, across), 16),
            GF_MAX(GF_DIV_UP(rows, down), GF_MAX(radius / 2, 8)), margin};
}

struct FloatColumns {
    gf_view in, columns;
    gf_border border;
    int radius;

    __device__ void operator()(int i, int y) const
    {
        reinterpret_cast<float *>(gf_row(&columns, y))[i] =
            gf_box_float_column(&in, i, y, radius, border);
    }
};

struct FloatMeans {
    gf_view columns, out;
    gf_border border;
    gf_box_args args;

    __device__ void operator()(int i, int y) const
    {
        const float *row = reinterpret_cast<float *>(gf_row(&columns, y));
        gf_store(gf_row(&out, y), i, GF_F32, gf_box_float_sample(row, i, out.shape, args, border));
    }
};

} // namespace

void gf_box_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_box_args>(call);
    const gf_view &in = call->in, &out = call->out;
    const gf_border border = call->step->border;

    if (out.shape.depth == GF_F32) {
        const gf_view columns = {out.shape, out.top, out.bottom,
                                 static_cast<uint8_t *>(call->scratch),
                                 ptrdiff_t(gf_row_bytes(out.shape))};
        for_each_item(call, gf_row_samples(out.shape),
                      FloatColumns{in, columns, border, args.radius});
        for_each_item(call, gf_row_samples(out.shape), FloatMeans{columns, out, border, args});
    } else if (out.shape.depth == GF_U16 || args.radius == 0 ||
               args.radius > GF_BOX_NARROW_RADIUS) {
        const Tiling tiling = tile(call, args.radius, WIDE_PIXELS);
        dim3 grid = grid_over(call, out.shape.width, tiling.width, tiling.rows);
        grid.z = gf_channels(out.shape.layout);
        launch(call, wide_box, grid, THREADS, in, out, border, args, tiling);
    } else {
        with_channels(out.shape, [&](auto channels) {
            if (args.radius == 1)
                return launch_window(call, SmallBox<channels, 1>{border});
            if (args.radius == 2)
                return launch_window(call, SmallBox<channels, 2>{border});
            const Tiling tiling = tile(call, args.radius, BYTE_PIXELS);
            launch(call, byte_box<channels>,
                   grid_over(call, out.shape.width, tiling.width, tiling.rows), THREADS, in, out,
                   border, args, tiling, Reciprocal(args.area));
        });
    }
}
