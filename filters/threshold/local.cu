#include "device/launch.cuh"
#include "filters/scan.cuh"
#include "filters/threshold/local.h"

namespace
{

using namespace gf;

constexpr int THREADS = 256;

// A block slides down a strip of one channel, with ITEMS column sums in each thread. Their prefix
// sums give every window of a row in one subtraction.
template <gf_depth DEPTH, int ITEMS>
__global__ __launch_bounds__(THREADS) void threshold_levels(gf_view in, gf_view out,
                                                            gf_local_args args, int strip_rows)
{
    using Sum = std::conditional_t<DEPTH == GF_U8, uint32_t, unsigned long long>;
    __shared__ Sum totals[THREADS * ITEMS];
    const int channels = gf_channels(in.shape.layout), c = blockIdx.x % channels;
    const int radius = args.radius, across = THREADS * ITEMS - 2 * radius - 1;
    const int left = blockIdx.x / channels * across, width = in.shape.width;
    const int top = out.top + blockIdx.y * strip_rows, bottom = min(top + strip_rows, out.bottom);
    const bool alpha = c == gf_colors(in.shape.layout);

    int sources[ITEMS];
    uint32_t columns[ITEMS] = {};
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        const int x = left - radius + int(threadIdx.x) * ITEMS + k;
        sources[k] = GF_CLAMP(x, 0, width - 1) * channels + c;
    }
    const auto add_row = [&](int y, uint32_t sign) {
        const uint8_t *row = gf_row(&in, GF_CLAMP(y, 0, in.shape.height - 1));
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            columns[k] += sign * gf_load(row, sources[k], DEPTH);
    };
    for (int y = top - radius; y < top + radius; y++)
        add_row(y, 1);

    for (int y = top; y < bottom; y++) {
        add_row(y + radius, 1);
        Sum own = 0;
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            own += columns[k];
        Sum total = sum_before_thread<THREADS>(own);
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            totals[threadIdx.x * ITEMS + k] = total;
            total += columns[k];
        }
        add_row(y - radius, ~0u);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            const int u = k * THREADS + threadIdx.x, i = (left + u) * channels + c;
            if (u >= across || left + u >= width)
                continue;
            const uint32_t level = gf_load(gf_row(&in, y), i, DEPTH);
            const Sum sum = totals[u + 2 * radius + 1] - totals[u];
            gf_store(gf_row(&out, y), i, DEPTH,
                     alpha ? level : gf_local_level(level, sum, args, DEPTH));
        }
    }
}

template <gf_depth DEPTH, int ITEMS>
void launch_levels(const gf_call *call, gf_local_args args)
{
    const gf_shape shape = call->in.shape;
    const int strip_rows = GF_MAX(32, 2 * args.radius);
    dim3 grid = grid_over(call, shape.width, THREADS * ITEMS - 2 * args.radius - 1, strip_rows);
    grid.x *= gf_channels(shape.layout);
    launch(call, threshold_levels<DEPTH, ITEMS>, grid, THREADS, call->in, call->out, args,
           strip_rows);
}

template <bool ACROSS>
struct SumFloats {
    gf_view in, out;
    gf_local_args args;
    double *scratch;

    __device__ void operator()(int i, int y) const
    {
        double *columns = scratch + size_t(y - out.top) * gf_row_samples(in.shape);
        if (ACROSS)
            gf_store(gf_row(&out, y), i, GF_F32,
                     gf_local_sample(gf_row(&in, y), columns, i, in.shape, args));
        else
            columns[i] = gf_local_column(&in, i, y, args.radius, GF_F32);
    }
};

} // namespace

void gf_local_threshold_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_local_args>(call);
    const gf_shape shape = call->in.shape;
    if (shape.depth == GF_F32) {
        auto *scratch = static_cast<double *>(call->scratch);
        for_each_item(call, gf_row_samples(shape),
                      SumFloats<false>{call->in, call->out, args, scratch});
        return for_each_item(call, gf_row_samples(shape),
                             SumFloats<true>{call->in, call->out, args, scratch});
    }
    // Odd counts spread a warp's totals over all banks of shared memory.
    with_constant<GF_U8, GF_U16>(shape.depth, [&](auto depth) {
        if (args.radius <= THREADS)
            launch_levels<decltype(depth)::value, 5>(call, args);
        else
            launch_levels<decltype(depth)::value, 15>(call, args);
    });
}
