#include "filters/pixelwise.cuh"
#include "filters/quantize/quantize.h"

namespace
{

using namespace gf;

struct Sample {
    gf_view in, out;
    int side;

    __device__ void operator()(int x, int y) const
    {
        gf_sample_at(&out, &in, x, y, side);
    }
};

// gf_nearest_point() in the cell's list, a unit to a load.
__device__ int search_cell(const gf_color_search *search, uint32_t point)
{
    const uint32_t list = __ldg(search->cells + gf_cell_of(point)), start = list >> 8;
    uint32_t best = UINT32_MAX;
#pragma unroll 1
    for (uint32_t i = 0; i < (list & 0xFF) * GF_LIST_UNIT; i += GF_LIST_UNIT) {
        const auto listed = load<GF_LIST_UNIT>(
            reinterpret_cast<const uint8_t *>(search->listed_points + start + i));
#pragma unroll
        for (int k = 0; k < GF_LIST_UNIT; k++)
            best = min(best, gf_squared_distance(listed.word[k], point) * 256 + i + k);
    }
    return __ldg(search->listed_entries + start + (best & 0xFF));
}

template <class F>
struct MapToPalette : GroupBody<F> {
    static constexpr int GROUPS = 2;
    const gf_color_search *search;
    bool ordered;

    __device__ typename F::Group operator()(const typename F::Group &group, int x, int y) const
    {
        return F::group([&](int k) {
            uint32_t point = gf_point_of(F::pixel(group, k), F::ALPHA);
            if (ordered)
                point = gf_ordered_point(point, x + k, y, __ldg(&search->palette.spacing));
            return gf_unpack_color(__ldg(search->palette.colors + search_cell(search, point)));
        });
    }
};

constexpr int STRIP_THREADS = GF_DIFFUSION_LEAD + GF_DIFFUSION_ROWS;

// A block takes a strip, and a thread one of its rows, two pixels behind the row above.
template <class F>
__global__ __launch_bounds__(STRIP_THREADS) void diffuse(gf_view in, gf_view out,
                                                         const gf_color_search *search)
{
    __shared__ gf_residue latest[2][STRIP_THREADS];
    const int t = threadIdx.x, width = in.shape.width;
    const int top = (out.top / GF_DIFFUSION_ROWS + blockIdx.x) * GF_DIFFUSION_ROWS;
    const int y = top - GF_DIFFUSION_LEAD + t;
    gf_residue above[3] = {}, left = {}, wanted;
    for (int step = 0; step < width + 2 * (STRIP_THREADS - 1); step++) {
        const int x = step - 2 * t;
        if (x >= 0 && x < width && y >= 0 && y < out.bottom) {
            const uint32_t point =
                gf_point_of(gf_load_rgba(gf_row(&in, y), x, F::LAYOUT, GF_U8), F::ALPHA);
            const int entry =
                search_cell(search, gf_diffused_point(point, left, above + 1, &wanted));
            const uint32_t color = __ldg(search->palette.colors + entry);
            left = gf_residue_of(wanted, __ldg(search->palette.points + entry));
            if (y >= max(top, out.top))
                gf_store_rgba(gf_row(&out, y), x, gf_unpack_color(color), F::LAYOUT, GF_U8);
        } else {
            left = {};
        }
        latest[step % 2][t] = left;
        __syncthreads();
        above[0] = above[1];
        above[1] = above[2];
        above[2] = t > 0 ? latest[step % 2][t - 1] : gf_residue{};
    }
}

} // namespace

void gf_sample_cuda(const gf_call *call)
{
    for_each_item(call, call->out.shape.width,
                  Sample{call->in, call->out, args_of<gf_sample_args>(call).side});
}

void gf_quantize_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_quantize_args>(call);
    const auto *search = static_cast<const gf_color_search *>(call->table);
    const gf_view &in = call->in, &out = call->out;
    if (args.copies) {
        cudaMemcpy2DAsync(out.data, out.stride, gf_row(&in, out.top), in.stride,
                          gf_row_bytes(out.shape), out.bottom - out.top, cudaMemcpyDeviceToDevice,
                          static_cast<cudaStream_t>(call->stream));
        return;
    }
    const int strips = GF_DIV_UP(out.bottom, GF_DIFFUSION_ROWS) - out.top / GF_DIFFUSION_ROWS;
    with_format_among<GF_U8>(in.shape, [&](auto format) {
        using F = decltype(format);
        if (args.dither == GF_DIFFUSION)
            launch(call, diffuse<F>, strips, STRIP_THREADS, in, out, search);
        else
            map_groups(call, MapToPalette<F>{{in}, search, args.dither == GF_ORDERED});
    });
}
