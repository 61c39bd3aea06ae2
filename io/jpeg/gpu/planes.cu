// Merges a JPEG's planes. A thread makes four pixels, which are whole words, in each of some rows.
#include "device/launch.cuh"
#include "io/jpeg/gpu/planes.h"

namespace
{

constexpr int THREADS = 128, PIXELS = 4, ROWS = 4;

template <int CHANNELS, int ACROSS, int DOWN>
struct Merge : gf::Groupable<THREADS> {
    gf_planes planes;
    const uint8_t *data;
    gf_view out;

    __device__ void operator()() const
    {
        const int x = (blockIdx.x * THREADS + threadIdx.x) * PIXELS;
        const int top = out.top + blockIdx.y * ROWS;
        if (x >= out.shape.width)
            return;
        gf_planes known = planes; // as constants, these let the pixels share their loads
        known.count = CHANNELS;
        known.across = ACROSS;
        known.down = DOWN;
        __builtin_assume(x >= 0);
        for (int y = top; y < min(top + ROWS, out.bottom); y++) {
            uint32_t words[CHANNELS] = {};
#pragma unroll
            for (int i = 0; i < PIXELS; i++) {
                uint8_t pixel[3];
                gf_merge_pixel(pixel, &known, data, x + i, y);
#pragma unroll
                for (int c = 0, at = i * CHANNELS; c < CHANNELS; c++, at++)
                    words[at / 4] |= pixel[c] << at % 4 * 8;
            }
            // The last words may reach beyond the row, but not beyond its padding.
            for (int i = 0; i < CHANNELS; i++)
                if (x * CHANNELS + 4 * i < out.shape.width * CHANNELS)
                    reinterpret_cast<uint32_t *>(gf_row(&out, y) + x * CHANNELS)[i] = words[i];
        }
    }
};

} // namespace

void gf_merge_planes_cuda(const gf_call *call)
{
    const auto &planes = gf::args_of<gf_planes>(call);
    const dim3 grid = gf::grid_over(call, call->out.shape.width, THREADS * PIXELS, ROWS);
    if (planes.count == 1)
        return gf::launch_groupable(call, grid,
                                    Merge<1, 1, 1>{{}, planes, call->in.data, call->out});
    gf::with_constant<1, 2>(planes.across, [&](auto across) {
        gf::with_constant<1, 2>(planes.down, [&](auto down) {
            gf::launch_groupable(call, grid,
                                 Merge<3, decltype(across)::value, decltype(down)::value>{
                                     {}, planes, call->in.data, call->out});
        });
    });
}
