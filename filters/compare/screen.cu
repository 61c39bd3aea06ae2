// The stages of screen1, with a thread for each cell, window or pixel.
#include "device/launch.cuh"
#include "filters/compare/screen_stages.h"

namespace
{

using namespace gf;

constexpr int THREADS = 128;

struct FindTrend {
    __device__ static void run(const gf_screen_band *band, int column, int row, int channel)
    {
        gf_screen_find_trend(band, column, row, channel);
    }
};

struct JudgeWindow {
    __device__ static void run(const gf_screen_band *band, int column, int row, int channel)
    {
        gf_screen_judge_window(band, column, row, channel);
    }
};

template <class Stage>
__global__ __launch_bounds__(THREADS) void each_cell(gf_screen_band band, gf_cell_map map)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < map.columns)
        Stage::run(&band, map.left + i, map.top + (int)blockIdx.y, blockIdx.z);
}

template <class Stage>
void fill_map(const gf_call *call, const gf_screen_band &band, const gf_cell_map &map)
{
    launch(call, each_cell<Stage>, dim3(GF_DIV_UP(map.columns, THREADS), map.rows, map.channels),
           THREADS, band, map);
}

struct Mark {
    gf_screen_band band;
    gf_view out;

    __device__ void operator()(int x, int y) const
    {
        gf_row(&out, y)[x] = gf_screen_mark(&band, x, y);
    }
};

} // namespace

void gf_screen_cuda(const gf_call *call)
{
    const gf_screen_band band = gf_screen_band_of(call);
    fill_map<FindTrend>(call, band, band.trends);
    fill_map<JudgeWindow>(call, band, band.failures);
    for_each_item(call, call->in.shape.width, Mark{band, call->out});
}
