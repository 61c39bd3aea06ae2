#include "device/launch.cuh"
#include "filters/stats/stats.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 256;
constexpr int TEAMS = 16; // thread blocks that share one block of rows

// Bytes are counted in shared memory first. Deeper histograms do not fit there, but collide less.
template <gf_depth DEPTH>
__global__ __launch_bounds__(THREADS) void count_samples(gf_view in, gf_view out,
                                                         gf_stats_args args)
{
    constexpr bool NEAR = DEPTH == GF_U8;
    constexpr int PER_CHUNK = 16 >> DEPTH;
    __shared__ uint32_t near[NEAR ? 4 * 256 : 1];
    auto *far = reinterpret_cast<uint32_t *>(gf_row(&out, out.top + blockIdx.y));
    const unsigned channels = gf_channels(in.shape.layout), samples = gf_row_samples(in.shape);
    for (int i = threadIdx.x; i < GF_COUNT(near); i += THREADS)
        near[i] = 0;
    __syncthreads();

    const gf_rows rows = gf_block_of(out.top + blockIdx.y, args, in.shape);
    const unsigned across = GF_DIV_UP(samples, PER_CHUNK),
                   chunks = across * (rows.bottom - rows.top);
    for (unsigned k = blockIdx.x * THREADS + threadIdx.x; k < chunks; k += TEAMS * THREADS) {
        const auto words = load<4>(gf_row(&in, rows.top + k / across) + k % across * 16);
        unsigned i = k % across * PER_CHUNK, c = i % channels;
#pragma unroll
        for (int j = 0; j < PER_CHUNK; j++, i++, c = c + 1 == channels ? 0 : c + 1) {
            const int bin = gf_bin_of(words.sample<DEPTH>(j), DEPTH, args.binning);
            if (i < samples && bin >= 0)
                atomicAdd((NEAR ? near : far) + c * gf_bin_count(DEPTH) + bin, 1);
        }
    }
    __syncthreads();
    if constexpr (NEAR)
        for (unsigned i = threadIdx.x; i < channels * 256; i += THREADS)
            atomicAdd(far + i, near[i]);
}

struct FillLane {
    gf_view in, out;
    gf_stats_args args;

    __device__ void operator()(int index, int block) const
    {
        const gf_rows rows = gf_block_of(block, args, in.shape);
        gf_lane lane = {};
        for (int y = rows.top; y < rows.bottom; y++)
            for (int i = index; i < gf_row_samples(in.shape); i += GF_LANES)
                gf_lane_add(&lane, gf_load_value(gf_row(&in, y), i, GF_F32));
        reinterpret_cast<gf_lane *>(gf_row(&out, block) + gf_histogram_bytes(in.shape))[index] =
            lane;
    }
};

} // namespace

void gf_partials_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_stats_args>(call);
    const gf_view &in = call->in, &out = call->out;
    cudaMemset2DAsync(out.data, out.stride, 0, gf_histogram_bytes(in.shape), out.bottom - out.top,
                      static_cast<cudaStream_t>(call->stream));
    with_depth(in.shape, [&](auto depth) {
        launch(call, count_samples<depth>, grid_over(call, TEAMS, 1), THREADS, in, out, args);
    });
    if (args.lanes)
        for_each_item(call, GF_LANES, FillLane{in, out, args});
}
