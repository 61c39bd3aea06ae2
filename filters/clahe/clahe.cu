#include "filters/clahe/clahe.h"
#include "filters/pixelwise.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 256, WARPS = THREADS / WARP;

// The blocks along z share one tile's part of a slice, with a warp to a row. Bytes are counted in
// shared memory first.
template <class F>
__global__ __launch_bounds__(THREADS) void count_tile(gf_view in, gf_view out, gf_clahe_args args)
{
    constexpr bool NEAR = F::DEPTH == GF_U8;
    __shared__ uint32_t near[THREADS];
    const int slice = out.top + blockIdx.y, left = blockIdx.x * args.x.size;
    auto *far =
        reinterpret_cast<uint32_t *>(gf_row(&out, slice)) + blockIdx.x * gf_bin_count(F::DEPTH);
    near[threadIdx.x] = 0;
    __syncthreads();

    const gf_rows rows = gf_clahe_slice(&args, slice);
    for (int y = rows.top + blockIdx.z * WARPS + threadIdx.x / WARP; y < rows.bottom;
         y += gridDim.z * WARPS) {
        const uint8_t *row = gf_border_row(&in, y, GF_REFLECT101);
#pragma unroll 4
        for (int x = left + threadIdx.x % WARP; x < left + args.x.size; x += WARP) {
            const int source = gf_border_index(x, in.shape.width, GF_REFLECT101);
            const gf_rgba pixel = gf_load_rgba(row, source, F::LAYOUT, F::DEPTH);
            atomicAdd((NEAR ? near : far) + gf_clahe_bin(pixel, &args, F::COLORS, F::DEPTH), 1);
        }
    }
    __syncthreads();
    if (near[threadIdx.x])
        atomicAdd(far + threadIdx.x, near[threadIdx.x]);
}

template <class F>
struct Equalize : GroupBody<F> {
    static constexpr int GROUPS = F::DEPTH == GF_U8 ? 4 : 1;
    gf_clahe_args args;
    const void *table;

    __device__ typename F::Group operator()(const typename F::Group &group, int x, int y) const
    {
        const gf_clahe_place down = gf_clahe_locate(args.y, y);
        return F::group([&](int k) {
            return gf_clahe_pixel(F::pixel(group, k), gf_clahe_locate(args.x, x + k), down, table,
                                  &args, F::COLORS, F::DEPTH);
        });
    }
};

} // namespace

void gf_tile_histograms_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_clahe_args>(call);
    const gf_view &out = call->out;
    cudaMemset2DAsync(out.data, out.stride, 0, gf_row_bytes(out.shape), out.bottom - out.top,
                      static_cast<cudaStream_t>(call->stream));
    dim3 grid = grid_over(call, args.x.tiles, 1);
    grid.z = GF_CLAMP(int64_t(args.slice_rows) * args.x.size / (32 * THREADS), 1, 64);
    with_format(call->in.shape, [&](auto format) {
        launch(call, count_tile<decltype(format)>, grid, THREADS, call->in, out, args);
    });
}

void gf_clahe_cuda(const gf_call *call)
{
    with_format(call->in.shape, [&](auto format) {
        map_groups(call, Equalize<decltype(format)>{
                             {call->in}, args_of<gf_clahe_args>(call), call->table});
    });
}
