// A thread goes down a strip of 8 columns, with three rows of pixels and of magnitudes in
// registers.
#include "device/launch.cuh"
#include "filters/canny/canny.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 128, COLUMNS = 8, STRIP_ROWS = 32;

// Both have a column more on each side. For pixels, the sum and the difference across three.
struct Sums {
    int smooth[COLUMNS + 2], slope[COLUMNS + 2];
};

struct Gradients {
    int dx[COLUMNS + 2], dy[COLUMNS + 2], magnitude[COLUMNS + 2];
};

__device__ Sums sum_across(const gf_view &in, int x, int y)
{
    const uint8_t *row = gf_row(&in, GF_CLAMP(y, 0, in.shape.height - 1));
    const int width = in.shape.width;
    int levels[COLUMNS + 4];
    if (x > 0 && x + COLUMNS + 2 <= width) {
        const auto middle = load<2>(row + x);
        const Words<4> words = {load<1>(row + x - 4).word[0], middle.word[0], middle.word[1],
                                load<1>(row + x + COLUMNS).word[0]};
#pragma unroll
        for (int k = 0; k < COLUMNS + 4; k++)
            levels[k] = words.byte(k + 2);
    } else {
#pragma unroll
        for (int k = 0; k < COLUMNS + 4; k++)
            levels[k] = __ldg(row + GF_CLAMP(x + k - 2, 0, width - 1));
    }
    Sums sums;
#pragma unroll
    for (int k = 0; k < COLUMNS + 2; k++) {
        sums.smooth[k] = levels[k] + 2 * levels[k + 1] + levels[k + 2];
        sums.slope[k] = levels[k + 2] - levels[k];
    }
    return sums;
}

__device__ Gradients gradients_of(const Sums &above, const Sums &middle, const Sums &below,
                                  uint32_t inside)
{
    Gradients g;
#pragma unroll
    for (int k = 0; k < COLUMNS + 2; k++) {
        g.dx[k] = above.slope[k] + 2 * middle.slope[k] + below.slope[k];
        g.dy[k] = below.smooth[k] - above.smooth[k];
        g.magnitude[k] = inside >> k & 1 ? g.dx[k] * g.dx[k] + g.dy[k] * g.dy[k] : 0;
    }
    return g;
}

__global__ __launch_bounds__(THREADS, 3) void find_edges(gf_view in, gf_view out,
                                                         gf_canny_args args)
{
    const int x = (blockIdx.x * THREADS + threadIdx.x) * COLUMNS, width = in.shape.width;
    const int top = out.top + blockIdx.y * STRIP_ROWS, bottom = min(top + STRIP_ROWS, out.bottom);
    if (x >= width)
        return;
    const uint32_t columns = ((2u << min(width - x, COLUMNS + 1)) - 1) & (x > 0 ? ~0u : ~1u);

    Sums upper = sum_across(in, x, top - 2), lower = sum_across(in, x, top - 1);
    Gradients above = {}, middle = {};
#pragma unroll 3
    for (int y = top - 2; y < bottom; y++) {
        const Sums next = sum_across(in, x, y + 2);
        const bool inside = y + 1 >= 0 && y + 1 < in.shape.height;
        const Gradients below = gradients_of(upper, lower, next, inside ? columns : 0);
        if (y >= top)
            store(gf_row(&out, y), x, width, pack<2, GF_U8>([&](int i) {
                      const int k = i + 1;
                      return gf_canny_edge(middle.dx[k], middle.dy[k], above.magnitude + k,
                                           middle.magnitude + k, below.magnitude + k, args);
                  }));
        upper = lower;
        lower = next;
        above = middle;
        middle = below;
    }
}

} // namespace

void gf_canny_cuda(const gf_call *call)
{
    launch(call, find_edges, grid_over(call, call->out.shape.width, THREADS * COLUMNS, STRIP_ROWS),
           THREADS, call->in, call->out, args_of<gf_canny_args>(call));
}
