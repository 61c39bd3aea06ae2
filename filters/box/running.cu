// A block runs column sums along a tile, and takes differences of prefix sums across it.
#include <cub/block/block_scan.cuh>

#include "device/launch.cuh"
#include "filters/box/box.cuh"
#include "filters/words.cuh"

namespace
{

using namespace gf;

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
template <class T, int N, int PIXELS, int THREADS>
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

// The block for C channels of bytes. Grey threads take more pixels, to outweigh their fixed costs.
template <int C>
struct ByteBlock {
    static constexpr int PIXELS = C == 1 ? 16 : 8, THREADS = 2048 / PIXELS, WORDS = PIXELS * C / 4;
    static constexpr int PER_CORE = C == 1 ? 4 : 2; // as many as the registers allow
    using Scan = RowScan<uint32_t, C, PIXELS, THREADS>;
};

// What threads at and beyond the ends of a row see, gathered beforehand so that every thread makes
// the same whole loads. A row holds `margin` pixels left of the image, then those from `split` on.
struct Fringes {
    gf_view pixels;
    int margin, split;
};

template <int C>
struct GatherFringes {
    gf_view in;
    Fringes fringes;
    gf_border border;

    __device__ void operator()(int i, int y) const
    {
        const int wanted = i - fringes.margin + (i < fringes.margin ? 0 : fringes.split);
        const int x = gf_border_index(wanted, in.shape.width, border);
        for (int c = 0; c < C; c++)
            gf_row(&fringes.pixels, y)[i * C + c] = x < 0 ? 0 : gf_row(&in, y)[x * C + c];
    }
};

// A thread's pixels in each row of the image, and their sums down the window.
template <int C>
struct ByteColumns {
    static constexpr int PIXELS = ByteBlock<C>::PIXELS;
    using Pixels = Words<ByteBlock<C>::WORDS>;
    Sums<uint32_t, C> sums[PIXELS] = {};
    const uint8_t *row_0;
    int stride;

    __device__ ByteColumns(const gf_view &in, const Fringes &fringes, int x)
    {
        const bool inside = x >= 0 && x < fringes.split;
        const gf_view source = inside ? in : fringes.pixels;
        const int spare = fringes.pixels.shape.width - PIXELS; // for threads that no one needs
        x = inside ? x : min(x + fringes.margin - (x < 0 ? 0 : fringes.split), spare);
        stride = source.stride;
        row_0 = gf_row(&source, 0) + x * C;
    }

    __device__ const uint8_t *address(int y) const
    {
        return row_0 + int64_t(y) * stride;
    }

    // `sign` is 1, -1, or 0 for a row of zeros.
    __device__ void add(const Pixels &pixels, int sign)
    {
#pragma unroll
        for (int i = 0; i < PIXELS * C; i++) {
            uint32_t &sum = sums[i / C].sum[i % C];
            const int alpha = gf_box_weight_index(i, C);
            if (alpha >= 0)
                sum += pixels.byte(i) * (sign * pixels.byte(alpha));
            else // picks the byte, signs it and adds, all at once
                asm("dp4a.u32.s32 %0, %1, %2, %0;"
                    : "+r"(sum)
                    : "r"(pixels.word[i / 4]), "r"((sign & 0xFF) << i % 4 * 8));
        }
    }
};

// Multiplying by `factor` and dropping 32 + `shift` bits divides any sum below 2^31 by the area.
struct Reciprocal {
    uint32_t factor, shift;

    explicit Reciprocal(uint32_t area) : shift(31 - __builtin_clz(area))
    {
        factor = uint32_t((uint64_t(1) << (32 + shift)) / area + 1);
    }
};

template <int C, class Block = ByteBlock<C>>
__device__ Words<Block::WORDS> byte_means(const typename Block::Scan &scan, gf_box_args args,
                                          Reciprocal inverse)
{
    const auto mean = [&](uint32_t sum) {
        return __umulhi(sum + args.area / 2, inverse.factor) >> inverse.shift;
    };
    uint32_t level[Block::PIXELS * C];
#pragma unroll
    for (int i = 0; i < Block::PIXELS * C; i++) {
        level[i] = scan.window(i / C, i % C, args.radius);
        if constexpr (C % 2)
            level[i] = mean(level[i]);
        else if (i % C == C - 1)
            weighted_means<C>(level + i + 1 - C, args.area, mean(level[i]));
    }
    return pack_saturated<Block::WORDS, GF_U8>([&](int i) { return level[i]; });
}

template <int C, class Block = ByteBlock<C>>
__global__ __launch_bounds__(Block::THREADS,
                             Block::PER_CORE) void byte_box(gf_view in, gf_view out,
                                                            Fringes fringes, gf_border border,
                                                            gf_box_args args, Tiling tiling,
                                                            Reciprocal inverse)
{
    constexpr int IN_FLIGHT = C == 4 ? 4 : 8;
    __shared__ typename Block::Scan scan;
    const Place<Block::PIXELS> place(out, tiling);
    ByteColumns<C> columns(in, fringes, place.x);

    // Pairs of tiles move apart from the row between them, so that their first windows share L2.
    const int direction = blockIdx.y % 2 ? 1 : -1,
              start = direction > 0 ? place.top : place.bottom - 1;
    const int radius = args.radius, rows = place.bottom - place.top;

    // Rows go through the border a warp's worth at a time: lane i finds the row first + i steps on,
    // or -1 if that is zeros, or at `end` or beyond.
    const auto sources = [&](int first, int end) {
        const int k = first + threadIdx.x % WARP;
        return k < end ? gf_border_index(start + k * direction, in.shape.height, border) : -1;
    };
    const auto read = [&](int y) { return load<Block::WORDS>(columns.address(max(y, in.top))); };

    for (int first = -radius; first <= radius; first += WARP) {
        const int gains = sources(first, radius + 1);
        for (int k = 0; k < WARP && first + k <= radius; k += IN_FLIGHT) {
            Words<Block::WORDS> pixels[IN_FLIGHT];
            int y[IN_FLIGHT];
#pragma unroll
            for (int j = 0; j < IN_FLIGHT; j++)
                pixels[j] = read(y[j] = __shfl_sync(~0u, gains, k + j));
#pragma unroll
            for (int j = 0; j < IN_FLIGHT; j++)
                columns.add(pixels[j], y[j] >= 0);
        }
    }

    for (int first = 0; first < rows; first += WARP) {
        const int gains = sources(first + radius + 1, rows + radius);
        const int losses = sources(first - radius, rows - radius);
        for (int k = 0; k < WARP && first + k < rows; k++) {
            // The next row's loads travel while this row is scanned.
            const int gain = __shfl_sync(~0u, gains, k), loss = __shfl_sync(~0u, losses, k);
            const auto gained = read(gain), lost = read(loss);
            scan.add_up(columns.sums);
            if (place.writes)
                store(gf_row(&out, start + (first + k) * direction), place.x * C,
                      out.shape.width * C, byte_means<C>(scan, args, inverse));
            columns.add(gained, gain >= 0);
            columns.add(lost, -(loss >= 0));
        }
    }
}

constexpr int WIDE_PIXELS = 16, WIDE_THREADS = 256;

// Any integer box, in 64 bits. A block makes one channel, since shared memory holds no more.
__global__ __launch_bounds__(WIDE_THREADS) void wide_box(gf_view in, gf_view out, gf_border border,
                                                         gf_box_args args, Tiling tiling)
{
    __shared__ RowScan<uint64_t, 1, WIDE_PIXELS, WIDE_THREADS> scan;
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

// Equal tiles across; and down, enough of them to fill the GPU once, if each repays its start-up.
Tiling tile(const gf_call *call, int block_pixels, int blocks_per_core)
{
    int gpu = 0, cores = 1;
    cudaGetDevice(&gpu);
    cudaDeviceGetAttribute(&cores, cudaDevAttrMultiProcessorCount, gpu);
    const int width = call->out.shape.width, rows = call->out.bottom - call->out.top;
    const int radius = call->step->halo, margin = GF_ROUND_UP(radius + 1, 16);
    const int across = GF_DIV_UP(width, block_pixels - 2 * margin);
    const int down = GF_MAX(cores * blocks_per_core / across, 1);
    return {GF_ROUND_UP(GF_DIV_UP(width, across), 16),
            GF_MAX(GF_DIV_UP(rows, down), GF_MAX(radius / 2, 8)), margin};
}

template <int C>
void launch_byte_box(const gf_call *call)
{
    const auto &args = args_of<gf_box_args>(call);
    const gf_border border = call->step->border;
    constexpr int PIXELS = ByteBlock<C>::PIXELS, THREADS = ByteBlock<C>::THREADS;
    const Tiling tiling = tile(call, PIXELS * THREADS, ByteBlock<C>::PER_CORE);
    const gf_rows rows = gf_step_reads(call->step, {call->out.top, call->out.bottom});
    const gf_view in = gf_band(&call->in, rows.top, rows.bottom);

    const gf_shape shape = {2 * tiling.margin + PIXELS, in.shape.height, in.shape.layout, GF_U8};
    const Fringes fringes = {
        {shape, in.top, in.bottom, static_cast<uint8_t *>(call->scratch), shape.width * C},
        tiling.margin,
        in.shape.width / PIXELS * PIXELS};
    gf_call gather = *call;
    for (int top = in.top; top < in.bottom; top += GF_GPU_ROWS) {
        gather.out = gf_band(&fringes.pixels, top, GF_MIN(top + GF_GPU_ROWS, in.bottom));
        for_each_item(&gather, shape.width, GatherFringes<C>{in, fringes, border});
    }
    launch(call, byte_box<C>, grid_over(call, in.shape.width, tiling.width, tiling.rows), THREADS,
           in, call->out, fringes, border, args, tiling, Reciprocal(args.area));
}

} // namespace

void gf::launch_running_box(const gf_call *call)
{
    const auto &args = args_of<gf_box_args>(call);
    const gf_shape shape = call->out.shape;
    if (shape.depth == GF_U8 && args.radius > 0 && args.radius <= GF_BOX_NARROW_RADIUS)
        return with_channels(shape, [&](auto channels) { launch_byte_box<channels>(call); });

    const Tiling tiling = tile(call, WIDE_PIXELS * WIDE_THREADS, 2);
    dim3 grid = grid_over(call, shape.width, tiling.width, tiling.rows);
    grid.z = gf_channels(shape.layout);
    launch(call, wide_box, grid, WIDE_THREADS, call->in, call->out, call->step->border, args,
           tiling);
}
