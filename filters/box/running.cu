// A block runs column sums along a tile, and takes differences of prefix sums across it.
#include "device/launch.cuh"
#include "filters/box/box.cuh"
#include "filters/scan.cuh"

namespace
{

using namespace gf;

// A block's share of the image. Its threads span `margin` more pixels on each side.
struct Tiling {
    int width, rows, margin;
};

template <class T>
__device__ T sum_of_lanes(T value)
{
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof value == 4)
        return __reduce_add_sync(~0u, value);
    else
#endif
        return __shfl_sync(~0u, sum_through_lane(value), WARP - 1);
}

// Turns a block's column sums, PIXELS to a thread, into prefix sums.
template <class T, int N, int PIXELS, int THREADS>
struct RowScan {
    T warp_sums[N][THREADS / WARP];
    T prefix[N][PIXELS * THREADS]; // with threads side by side, no bank conflicts

    // Where the sum up to pixel `x` of the first thread is; any other's lies that many further.
    __host__ __device__ static int place(unsigned x)
    {
        return x % PIXELS * THREADS + x / PIXELS;
    }

    // The first barrier also keeps the writes behind the reads of the row before.
    __device__ void add_up(const T (&columns)[PIXELS * N])
    {
        const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
        T running[N];
#pragma unroll
        for (int c = 0; c < N; c++) {
            T own = 0;
#pragma unroll
            for (int k = 0; k < PIXELS; k++)
                own += columns[k * N + c];
            const T through = sum_through_lane(own);
            running[c] = through - own;
            if (lane == WARP - 1)
                warp_sums[c][warp] = through;
        }
        __syncthreads();
#pragma unroll
        for (int c = 0; c < N; c++) {
            running[c] += sum_of_lanes(lane < warp ? warp_sums[c][lane] : 0);
#pragma unroll
            for (int k = 0; k < PIXELS; k++)
                prefix[c][place(k) + threadIdx.x] = running[c] += columns[k * N + c];
        }
        __syncthreads();
    }
};

// A block's tile. A thread sums the columns from `margin` pixels left of those that it makes.
struct Place {
    int left, right, top, bottom;

    __device__ Place(const gf_view &out, Tiling tiling)
        : left(blockIdx.x * tiling.width), right(min(left + tiling.width, out.shape.width)),
          top(out.top + blockIdx.y * tiling.rows), bottom(min(top + tiling.rows, out.bottom))
    {
    }
};

// The block for sums that fit 32 bits. With more pixels a thread outweighs its fixed costs, but
// fewer threads fit a multiprocessor.
template <int C_, gf_depth DEPTH_, int PIXELS_ = C_ == 1 ? 16 : 8>
struct NarrowBlock {
    static constexpr gf_depth DEPTH = DEPTH_;
    static constexpr int C = C_, BYTES = C << DEPTH, PIXELS = PIXELS_;
    static constexpr int THREADS = (C == 1 ? 2048 : 1024) / PIXELS, WORDS = PIXELS * BYTES / 4;
    static constexpr int PER_CORE = C == 1 ? 5 : PIXELS == 16 ? 6 : 4; // as the registers allow
    using Scan = RowScan<uint32_t, C, PIXELS, THREADS>;
};

// What threads at and beyond the ends of a row see, gathered beforehand so that every thread makes
// the same whole loads. A row holds `margin` pixels left of the image, then those from `split` on.
struct Fringes {
    gf_view pixels;
    int margin, split;
};

constexpr int FRINGE_THREADS = 128, FRINGE_ROWS = 16;

// A thread takes a byte of each of several rows.
__global__ __launch_bounds__(FRINGE_THREADS) void gather_fringes(gf_view in, Fringes fringes,
                                                                 gf_border border)
{
    const int bytes = gf_pixel_bytes(in.shape), top = in.top + blockIdx.x * FRINGE_ROWS;
    const int at = blockIdx.y * FRINGE_THREADS + threadIdx.x, i = at / bytes;
    if (i >= fringes.pixels.shape.width)
        return;
    const int wanted = i - fringes.margin + (i < fringes.margin ? 0 : fringes.split);
    const int x = gf_border_index(wanted, in.shape.width, border);
    const auto column = make_words<FRINGE_ROWS>([&](int k) {
        return x < 0 ? 0 : gf_row(&in, min(top + k, in.bottom - 1))[x * bytes + at % bytes];
    });
#pragma unroll
    for (int k = 0; k < FRINGE_ROWS; k++)
        if (top + k < in.bottom)
            gf_row(&fringes.pixels, top + k)[at] = column.word[k];
}

// A thread's pixels in each row of the image, and their sums down the window.
template <class Block>
struct NarrowColumns {
    static constexpr int C = Block::C, PIXELS = Block::PIXELS;
    using Pixels = Words<Block::WORDS>;
    uint32_t sums[PIXELS * C] = {};
    const uint8_t *row_0;
    int stride;

    __device__ NarrowColumns(const gf_view &in, const Fringes &fringes, int x)
    {
        const bool inside = x >= 0 && x < fringes.split;
        const gf_view source = inside ? in : fringes.pixels;
        const int spare = fringes.pixels.shape.width - PIXELS; // for threads that no one needs
        x = inside ? x : min(x + fringes.margin - (x < 0 ? 0 : fringes.split), spare);
        stride = source.stride;
        row_0 = gf_row(&source, 0) + x * Block::BYTES;
    }

    // The compiler would put off a read-only load until its use, beyond the scan's barriers.
    __device__ Pixels read(int y) const
    {
        using Part = Vector<Block::WORDS>;
        Part parts[sizeof(Pixels) / sizeof(Part)];
#pragma unroll
        for (int i = 0; i < GF_COUNT(parts); i++)
            parts[i] = reinterpret_cast<const Part *>(rows_below(row_0, y, stride))[i];
        Pixels pixels;
        memcpy(&pixels, parts, sizeof pixels);
        return pixels;
    }

    // `sign` is 1, -1, or 0 for a row of zeros.
    __device__ void add(const Pixels &pixels, int sign)
    {
#pragma unroll
        for (int i = 0; i < PIXELS * C; i++) {
            const int alpha = gf_box_weight_index(i, C);
            if (alpha >= 0)
                sums[i] += pixels.byte(i) * (sign * pixels.byte(alpha));
            else if (Block::DEPTH == GF_U8) // picks the byte, signs it and adds, all at once
                asm("dp4a.u32.s32 %0, %1, %2, %0;"
                    : "+r"(sums[i])
                    : "r"(pixels.word[i / 4]), "r"((sign & 0xFF) << i % 4 * 8));
            else
                asm("dp2a.lo.u32.s32 %0, %1, %2, %0;"
                    : "+r"(sums[i])
                    : "r"(pixels.word[i / 2]), "r"((sign & 0xFF) << i % 2 * 8));
        }
    }
};

// gf_box_mean() by multiplication, for sums of BITS bits. A factor of as many bits is exact either
// rounded up, or rounded down with one added to the sum (Robison's method).
template <gf_depth DEPTH>
struct Mean {
    static constexpr int BITS = DEPTH == GF_U8 ? 24 : 32;
    uint32_t bias, factor, shift;

    explicit Mean(uint32_t area) : shift(31 - __builtin_clz(area))
    {
        const uint64_t power = uint64_t(1) << (BITS + shift);
        const bool up = area - power % area <= 1u << shift;
        bias = area / 2 + !up;
        factor = uint32_t(power / area + up);
        if (DEPTH == GF_U8)
            factor = gf_float_bits(float(factor) / float(power));
    }

    // Read as a float, a sum of 24 bits is that multiple of the least one.
    __device__ uint32_t operator()(uint32_t sum) const
    {
        if (DEPTH == GF_U8)
            return __float_as_uint(__fmul_rz(__uint_as_float(sum + bias), __uint_as_float(factor)));
        return __umulhi(sum + bias, factor) >> shift;
    }
};

// From prefix sums to a thread's output.
template <class Block>
struct Windows {
    static constexpr int C = Block::C;
    int last[Block::PIXELS], before[Block::PIXELS]; // in bytes, so that a load adds them itself
    uint32_t area;
    Mean<Block::DEPTH> mean;

    Windows(gf_box_args args, int margin) : area(args.area), mean(area)
    {
        for (int k = 0; k < Block::PIXELS; k++) {
            last[k] = 4 * Block::Scan::place(margin + k + args.radius);
            before[k] = 4 * Block::Scan::place(margin + k - args.radius - 1);
        }
    }

    __device__ Words<Block::WORDS> means(const typename Block::Scan &scan, int thread) const
    {
        uint32_t level[Block::PIXELS * C];
#pragma unroll
        for (int i = 0; i < Block::PIXELS * C; i++) {
            const auto *own = reinterpret_cast<const uint8_t *>(scan.prefix[i % C] + thread);
            const auto at = [&](int offset) {
                return *reinterpret_cast<const uint32_t *>(own + offset);
            };
            level[i] = at(last[i / C]) - at(before[i / C]);
            if constexpr (C % 2)
                level[i] = mean(level[i]);
            else if (i % C == C - 1)
                weighted_means<C>(level + i + 1 - C, area, mean(level[i]));
        }
        return pack_saturated<Block::WORDS, Block::DEPTH>([&](int i) { return level[i]; });
    }
};

template <class Block>
__global__ __launch_bounds__(Block::THREADS,
                             Block::PER_CORE) void narrow_box(gf_view in, gf_view out,
                                                              Fringes fringes, gf_border border,
                                                              int radius, Tiling tiling,
                                                              Windows<Block> windows)
{
    constexpr int IN_FLIGHT = Block::WORDS > 6 ? 4 : 8;
    __shared__ typename Block::Scan scan;
    __shared__ Stage<Block::WORDS> stages[Block::THREADS / WARP];
    const Place place(out, tiling);
    const int x = place.left + threadIdx.x * Block::PIXELS;
    const bool warp_writes = x - int(threadIdx.x % WARP) * Block::PIXELS < place.right;
    const int thread = min(int(threadIdx.x), tiling.width / Block::PIXELS - 1);
    NarrowColumns<Block> columns(in, fringes, x - tiling.margin);

    // Pairs of tiles move apart from the row between them, so that their first windows share L2.
    const int direction = blockIdx.y % 2 ? 1 : -1,
              start = direction > 0 ? place.top : place.bottom - 1;
    const int rows = place.bottom - place.top;

    // Rows go through the border a warp's worth at a time: lane i finds the row first + i steps on,
    // or -1 if that is zeros, or at `end` or beyond.
    const auto sources = [&](int first, int end) {
        const int k = first + threadIdx.x % WARP;
        return k < end ? gf_border_index(start + k * direction, in.shape.height, border) : -1;
    };
    const auto read = [&](int y) { return columns.read(max(y, in.top)); };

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
            if (warp_writes)
                store_together(gf_row(&out, start + (first + k) * direction), x * Block::BYTES,
                               place.right * Block::BYTES, windows.means(scan, thread),
                               stages[threadIdx.x / WARP]);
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
    const Place place(out, tiling);
    const int x = place.left + threadIdx.x * WIDE_PIXELS;
    const int channels = gridDim.z, c = blockIdx.z, alpha = gf_box_weight_index(c, channels);
    uint64_t columns[WIDE_PIXELS] = {}, weights[WIDE_PIXELS] = {};

    int offset[WIDE_PIXELS];
#pragma unroll
    for (int k = 0; k < WIDE_PIXELS; k++)
        offset[k] = gf_border_index(x - tiling.margin + k, in.shape.width, border) *
                    gf_pixel_bytes(in.shape);
    const auto slide = [&](int y, int64_t sign) {
        const uint8_t *row = gf_border_row(&in, y, border);
#pragma unroll
        for (int k = 0; k < WIDE_PIXELS; k++) {
            if (!row || offset[k] < 0)
                continue;
            columns[k] += sign * gf_box_term(row + offset[k], c, alpha, in.shape.depth);
            weights[k] += alpha < 0 ? 0 : sign * gf_load(row + offset[k], alpha, in.shape.depth);
        }
    };
    const auto window = [&](int k) {
        const uint64_t *own = scan.prefix[0] + threadIdx.x;
        return own[scan.place(tiling.margin + k + args.radius)] -
               own[scan.place(tiling.margin + k - args.radius - 1)];
    };

    for (int y = place.top - 2 * args.radius; y < place.bottom; y++) {
        slide(y + args.radius, 1);
        if (y < place.top)
            continue;
        uint64_t weight[WIDE_PIXELS];
        if (alpha >= 0)
            scan.add_up(weights);
        for (int k = 0; k < WIDE_PIXELS; k++)
            weight[k] = alpha >= 0 && x < place.right ? window(k) : args.area;
        scan.add_up(columns);
#pragma unroll 1
        for (int k = 0; k < WIDE_PIXELS && x + k < place.right; k++)
            gf_store(gf_row(&out, y), (x + k) * channels + c, out.shape.depth,
                     gf_box_weighted_mean(window(k), weight[k], args.area));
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

template <class Block>
void launch_narrow_box(const gf_call *call)
{
    const auto &args = args_of<gf_box_args>(call);
    const gf_border border = call->step->border;
    constexpr int PIXELS = Block::PIXELS;
    const Tiling tiling = tile(call, PIXELS * Block::THREADS, Block::PER_CORE);
    const gf_rows rows = gf_step_reads(call->step, {call->out.top, call->out.bottom});
    const gf_view in = gf_band(&call->in, rows.top, rows.bottom);

    const gf_shape shape = {2 * tiling.margin + PIXELS, in.shape.height, in.shape.layout,
                            Block::DEPTH};
    const Fringes fringes = {{shape, in.top, in.bottom, static_cast<uint8_t *>(call->scratch),
                              shape.width * Block::BYTES},
                             tiling.margin,
                             in.shape.width / PIXELS * PIXELS};
    launch(call, gather_fringes,
           dim3(GF_DIV_UP(in.bottom - in.top, FRINGE_ROWS),
                GF_DIV_UP(fringes.pixels.stride, FRINGE_THREADS)),
           FRINGE_THREADS, in, fringes, border);
    const int threads = GF_ROUND_UP((tiling.width + 2 * tiling.margin) / PIXELS, WARP);
    launch(call, narrow_box<Block>, grid_over(call, in.shape.width, tiling.width, tiling.rows),
           threads, in, call->out, fringes, border, args.radius, tiling,
           Windows<Block>(args, tiling.margin));
}

} // namespace

void gf::launch_running_box(const gf_call *call)
{
    const auto &args = args_of<gf_box_args>(call);
    const gf_shape shape = call->out.shape;
    const bool narrow = args.radius > 0 && args.radius <= GF_BOX_NARROW_RADIUS;
    if (narrow && shape.depth == GF_U8 && gf_channels(shape.layout) == 3 && args.radius < 48)
        return launch_narrow_box<NarrowBlock<3, GF_U8, 16>>(call);
    if (narrow && shape.depth == GF_U8)
        return with_channels(
            shape, [&](auto channels) { launch_narrow_box<NarrowBlock<channels, GF_U8>>(call); });
    if (narrow && !gf_has_alpha(shape.layout))
        return with_constant<1, 3>(gf_channels(shape.layout), [&](auto channels) {
            launch_narrow_box<NarrowBlock<channels, GF_U16>>(call);
        });

    const Tiling tiling = tile(call, WIDE_PIXELS * WIDE_THREADS, 2);
    dim3 grid = grid_over(call, shape.width, tiling.width, tiling.rows);
    grid.z = gf_channels(shape.layout);
    launch(call, wide_box, grid, WIDE_THREADS, call->in, call->out, call->step->border, args,
           tiling);
}
