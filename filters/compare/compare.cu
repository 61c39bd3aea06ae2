// The kernels of exact, yiq, the deltas and SSIM. Bringing a pair to the GPU takes far longer than
// any of them, so they are not specialised on layout or depth.
#include "device/launch.cuh"
#include "filters/compare/exact.h"
#include "filters/compare/ssim.h"
#include "filters/compare/yiq.h"

namespace
{

using namespace gf;

struct MarkExact {
    gf_view a, b, out;
    gf_exact_args args;

    __device__ void operator()(int x, int y) const
    {
        gf_row(&out, y)[x] =
            gf_exact_mark(gf_row(&a, y), gf_row(&b, y), x, args, gf_storage_of(a.shape));
    }
};

struct MarkYiq {
    gf_view a, b, out;
    gf_yiq_args args;

    __device__ void operator()(int x, int y) const
    {
        gf_row(&out, y)[x] = gf_yiq_mark(&a, &b, x, y, args, gf_storage_of(a.shape));
    }
};

// A block does a span. Its threads take a pixel each, and the first adds them up in order.
__global__ __launch_bounds__(GF_DELTAS_SPAN) void sum_deltas(gf_view a, gf_view b, gf_view out)
{
    __shared__ gf_deltas pixels[GF_DELTAS_SPAN];
    const int x = blockIdx.x * GF_DELTAS_SPAN + threadIdx.x, y = out.top + blockIdx.y;
    pixels[threadIdx.x] = gf_span_deltas(gf_row(&a, y), gf_row(&b, y), x, min(x + 1, a.shape.width),
                                         gf_storage_of(a.shape));
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    gf_deltas sum = {};
    for (const gf_deltas &pixel : pixels)
        sum = gf_deltas_sum(sum, pixel);
    gf_store_deltas(gf_row(&out, y), blockIdx.x, sum);
}

constexpr int TILE_WIDTH = 32, TILE_ROWS = 16, APRON = 2 * GF_SSIM_RADIUS;

__global__ __launch_bounds__(TILE_WIDTH *TILE_ROWS) void ssim_tile(gf_view a, gf_view b,
                                                                   gf_view out, gf_ssim_args args)
{
    __shared__ gf_moments pixels[TILE_ROWS + APRON][TILE_WIDTH + APRON];
    __shared__ gf_moments columns[TILE_ROWS][TILE_WIDTH + APRON];
    const int left = blockIdx.x * TILE_WIDTH, top = out.top + blockIdx.y * TILE_ROWS;
    const int rows = min(TILE_ROWS, out.bottom - top), own = threadIdx.y;

    for (int j = own; j < rows + APRON; j += TILE_ROWS) {
        const int v = gf_border_index(top + j - GF_SSIM_RADIUS, a.shape.height, GF_REPLICATE);
        for (int i = threadIdx.x; i < TILE_WIDTH + APRON; i += TILE_WIDTH) {
            const int u = gf_border_index(left + i - GF_SSIM_RADIUS, a.shape.width, GF_REPLICATE);
            pixels[j][i] = gf_moments_at(gf_row(&a, v), gf_row(&b, v), u, gf_storage_of(a.shape));
        }
    }
    __syncthreads();

    for (int i = threadIdx.x; own < rows && i < TILE_WIDTH + APRON; i += TILE_WIDTH) {
        gf_moments column = {};
        for (int k = 0; k < GF_SSIM_TAPS; k++)
            gf_moments_add(&column, args.weights[k], pixels[own + k][i]);
        columns[own][i] = column;
    }
    __syncthreads();

    const int x = left + threadIdx.x;
    if (own >= rows || x >= a.shape.width)
        return;
    gf_moments window = {};
    for (int k = 0; k < GF_SSIM_TAPS; k++)
        gf_moments_add(&window, args.weights[k], columns[own][threadIdx.x + k]);
    reinterpret_cast<float *>(gf_row(&out, top + own))[x] = gf_ssim_of(window);
}

} // namespace

void gf_exact_cuda(const gf_call *call)
{
    for_each_item(call, call->in.shape.width,
                  MarkExact{call->in, call->with, call->out, args_of<gf_exact_args>(call)});
}

void gf_yiq_cuda(const gf_call *call)
{
    for_each_item(call, call->in.shape.width,
                  MarkYiq{call->in, call->with, call->out, args_of<gf_yiq_args>(call)});
}

void gf_deltas_cuda(const gf_call *call)
{
    launch(call, sum_deltas, grid_over(call, call->in.shape.width, GF_DELTAS_SPAN), GF_DELTAS_SPAN,
           call->in, call->with, call->out);
}

void gf_ssim_cuda(const gf_call *call)
{
    launch(call, ssim_tile, grid_over(call, call->in.shape.width, TILE_WIDTH, TILE_ROWS),
           dim3(TILE_WIDTH, TILE_ROWS), call->in, call->with, call->out,
           args_of<gf_ssim_args>(call));
}
