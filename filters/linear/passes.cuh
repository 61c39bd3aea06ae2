// Any linear filter in two passes, for the including file's GF_REAL_BITS.
//
// The first writes column sums, a plane for each channel and with the side borders filled in. The
// second slides the grid along them. In both, a thread makes several sums from one moving window.
#ifndef GF_FILTERS_LINEAR_PASSES_CUH
#define GF_FILTERS_LINEAR_PASSES_CUH

#include "device/launch.cuh"
#include "filters/linear/formula.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int PASS_THREADS = 128, COLUMN_ROWS = 8;

// Column sums for some rows. Index 0 of a plane is where the grid of the first pixel starts.
struct Planes {
    gf_real *data;
    int pitch, top, bottom;

    __device__ gf_real *at(int y, int c, int channels) const
    {
        return data + (ptrdiff_t(y - top) * channels + c) * pitch;
    }
};

// Loaded together, ahead of the branches that would otherwise wait for each in turn.
template <int N>
__device__ void read_weights(gf_real (&to)[N], const gf_real *__restrict__ weights, int first,
                             int taps)
{
#pragma unroll
    for (int t = 0; t < N; t++)
        to[t] = unsigned(first + t) < unsigned(taps) ? weights[first + t] : 0;
}

// The terms of pixel `x`, or zeros if it is negative, in the COLUMN_ROWS rows from `top`.
template <int C, gf_depth DEPTH>
__device__ void read_rows(gf_real (*terms)[C], const gf_view &in, gf_border border,
                          gf_linear_mode mode, int x, int top, int end)
{
    const int wanted = top + threadIdx.x % COLUMN_ROWS;
    const int source = wanted < end ? gf_border_index(wanted, in.shape.height, border) : -1;
    const int skipped = __ballot_sync(~0u, source < 0) | (x < 0 ? ~0 : 0);
    const ptrdiff_t offset = (source - in.top) * in.stride;
    const uint8_t *pixel = in.data + x * (C << DEPTH);
#pragma unroll
    for (int k = 0; k < COLUMN_ROWS; k++) {
        const uint8_t *from = pixel + __shfl_sync(~0u, offset, k);
#pragma unroll
        for (int c = 0; c < C; c++)
            terms[k][c] = gf_value_of(skipped >> k & 1 ? 0 : gf_load(from, c, DEPTH), DEPTH);
        gf_linear_terms(terms[k], C, mode, DEPTH);
    }
}

template <int C, gf_depth DEPTH>
__global__ __launch_bounds__(PASS_THREADS) void column_pass(gf_view in, Planes planes,
                                                            gf_border border, gf_linear_args args,
                                                            const gf_real *__restrict__ weights)
{
    const int i = blockIdx.x * PASS_THREADS + threadIdx.x, taps = args.column_taps;
    const int x = gf_border_index(i - args.grid_width / 2, in.shape.width, border);
    const int top = planes.top + blockIdx.y * COLUMN_ROWS;
    const int end = min(top + COLUMN_ROWS, planes.bottom) + taps / 2;

    gf_real sums[COLUMN_ROWS][C] = {}, window[2 * COLUMN_ROWS][C] = {};
#pragma unroll 1
    for (int first = -COLUMN_ROWS; first < taps; first += COLUMN_ROWS) {
        gf_real weight[COLUMN_ROWS];
        read_weights(weight, weights, first, taps);
        memcpy(window, window + COLUMN_ROWS, sizeof sums);
        read_rows<C, DEPTH>(window + COLUMN_ROWS, in, border, args.mode, x,
                            top - taps / 2 + first + COLUMN_ROWS, end);
#pragma unroll
        for (int t = 0; t < COLUMN_ROWS; t++) {
            if (first < 0 || first + t >= taps)
                break;
#pragma unroll
            for (int k = 0; k < COLUMN_ROWS; k++)
#pragma unroll
                for (int c = 0; c < C; c++)
                    sums[k][c] = gf_add_product(sums[k][c], weight[t], window[k + t][c]);
        }
    }
    gf_real *to = planes.at(top, 0, C) + i;
    const int rows = i < planes.pitch ? planes.bottom - top : 0;
#pragma unroll
    for (int k = 0; k < COLUMN_ROWS * C; k++, to += planes.pitch)
        if (k / C < rows)
            *to = sums[k / C][k % C];
}

struct alignas(16) Group {
    gf_real sum[GROUP];
};

template <int C>
__device__ void add_grid_row(gf_real (&sums)[GROUP][C], const Planes &planes, int x, int y,
                             const gf_real *__restrict__ weights, int taps)
{
    const auto read = [&](int c, int dx) {
        return *reinterpret_cast<const Group *>(planes.at(y, c, C) + x + dx);
    };
    Group window[C][2];
#pragma unroll
    for (int c = 0; c < C; c++)
        window[c][1] = read(c, 0);
#pragma unroll 1
    for (int first = 0; first < taps; first += GROUP) {
        gf_real weight[GROUP];
        read_weights(weight, weights, first, taps);
#pragma unroll
        for (int c = 0; c < C; c++) {
            window[c][0] = window[c][1];
            window[c][1] = read(c, first + GROUP);
        }
#pragma unroll
        for (int t = 0; t < GROUP; t++) {
            if (first + t >= taps)
                break;
#pragma unroll
            for (int k = 0; k < GROUP; k++)
#pragma unroll
                for (int c = 0; c < C; c++)
                    sums[k][c] = gf_add_product(sums[k][c], weight[t],
                                                window[c][(k + t) / GROUP].sum[(k + t) % GROUP]);
        }
    }
}

template <int C, gf_depth DEPTH>
__global__ __launch_bounds__(PASS_THREADS) void grid_pass(gf_view in, Planes planes, gf_view out,
                                                          gf_linear_args args, gf_real offset,
                                                          gf_real amount,
                                                          const gf_real *__restrict__ grid)
{
    constexpr int PIXEL_BYTES = C << DEPTH;
    const int x = (blockIdx.x * PASS_THREADS + threadIdx.x) * GROUP, y = out.top + blockIdx.y;
    if (x >= out.shape.width)
        return;

    gf_real sums[GROUP][C];
#pragma unroll
    for (int i = 0; i < GROUP * C; i++)
        sums[i / C][i % C] = offset;
    for (int k = 0; k < args.grid_height; k++)
        add_grid_row(sums, planes, x, y + k - args.grid_height / 2, grid + k * args.grid_width,
                     args.grid_width);

    Words<PIXEL_BYTES> pixels = {};
    if (gf_linear_needs_center(args.mode, C))
        pixels = load<PIXEL_BYTES>(gf_row(&in, y) + x * PIXEL_BYTES);
#pragma unroll
    for (int k = 0; k < GROUP; k++) {
        gf_real center[C];
#pragma unroll
        for (int c = 0; c < C; c++)
            center[c] = gf_value_of(pixels.template sample<DEPTH>(k * C + c), DEPTH);
        gf_linear_terms(center, C, args.mode, DEPTH);
        gf_linear_finish(sums[k], center, C, args.mode, amount, DEPTH);
    }
    store(gf_row(&out, y), x * PIXEL_BYTES, out.shape.width * PIXEL_BYTES,
          pack<PIXEL_BYTES, DEPTH>([&](int i) { return gf_sample_of(sums[i / C][i % C], DEPTH); }));
}

template <int C, gf_depth DEPTH>
void launch_strip(const gf_call *call)
{
    const auto &args = args_of<gf_linear_args>(call);
    const auto *weights = static_cast<const gf_real *>(call->table);
    const int reach = args.grid_height / 2;
    const Planes planes = {static_cast<gf_real *>(call->scratch), gf_linear_pitch(call->step),
                           call->out.top - reach, call->out.bottom + reach};
    const dim3 columns(GF_DIV_UP(planes.pitch, PASS_THREADS),
                       GF_DIV_UP(planes.bottom - planes.top, COLUMN_ROWS));
    launch(call, column_pass<C, DEPTH>, columns, PASS_THREADS, call->in, planes, call->step->border,
           args, weights);
    launch(call, grid_pass<C, DEPTH>, grid_over(call, call->out.shape.width, PASS_THREADS * GROUP),
           PASS_THREADS, call->in, planes, call->out, args, gf_real(args.offset),
           gf_real(args.amount), weights + args.column_taps);
}

template <gf_depth... DEPTHS>
void launch_passes(const gf_call *call)
{
    const int rows = gf_linear_strip_rows(call->step);
    gf_call strip = *call;
    for (int top = call->out.top; top < call->out.bottom; top += rows) {
        strip.out = gf_band(&call->out, top, GF_MIN(top + rows, call->out.bottom));
        with_constant<DEPTHS...>(call->out.shape.depth, [&](auto depth) {
            with_channels(call->out.shape, [&](auto channels) {
                launch_strip<decltype(channels)::value, decltype(depth)::value>(&strip);
            });
        });
    }
}

} // namespace

#endif
