#include "device/launch.cuh"
#include "filters/geometry/geometry.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 256;

template <class Body>
void with_pixel_bytes(gf_shape shape, Body body)
{
    with_constant<1, 2, 3, 4, 6, 8, 12, 16>(gf_pixel_bytes(shape), body);
}

// A thread moves N words in each of several rows. With MIRRORED_BYTES, pixels of that size are
// reversed; without, pixels do not matter.
constexpr int COPY_ROWS = 4;

template <int N, int MIRRORED_BYTES>
struct CopyRows : Groupable<THREADS> {
    gf_view in, out;
    gf_move_args move;

    __device__ void operator()() const
    {
        __shared__ Stage<N> stages[THREADS / WARP];
        const int offset = (blockIdx.x * THREADS + threadIdx.x) * 4 * N;
        const int row_bytes = gf_row_bytes(out.shape), top = out.top + blockIdx.y * COPY_ROWS;
        const int source = MIRRORED_BYTES ? row_bytes - offset - 4 * N
                                          : move.x * gf_pixel_bytes(in.shape) + offset;

        Words<N> words[COPY_ROWS] = {};
#pragma unroll
        for (int k = 0; k < COPY_ROWS; k++)
            if (offset < row_bytes && top + k < out.bottom)
                words[k] = load_unaligned<N>(gf_row(&in, move.y + (top + k) * move.dy) + source);
#pragma unroll
        for (int k = 0; k < COPY_ROWS; k++) {
            if constexpr (MIRRORED_BYTES > 0)
                words[k] = shuffle<N>(words[k], [](int i) {
                    return 4 * N - (i / MIRRORED_BYTES + 1) * MIRRORED_BYTES + i % MIRRORED_BYTES;
                });
            if (top + k < out.bottom)
                store_together(gf_row(&out, top + k), offset, row_bytes, words[k],
                               stages[threadIdx.x / WARP]);
        }
    }
};

template <int N, int MIRRORED_BYTES>
void launch_copy(const gf_call *call)
{
    launch_groupable(
        call, grid_over(call, gf_row_bytes(call->out.shape), THREADS * 4 * N, COPY_ROWS),
        CopyRows<N, MIRRORED_BYTES>{{}, call->in, call->out, args_of<gf_move_args>(call)});
}

// The side of a square tile, chosen so that both images are touched in runs of 128 bytes or more.
__host__ __device__ constexpr int tile_side(int bytes)
{
    return bytes == 1 ? 128 : bytes <= 6 ? 64 : 32;
}

// Threads turn squares of 4 x 4 pixels in registers, and shared memory gathers those into rows.
// Tiles start at input column `left`, a multiple of their side, whatever band is wanted.
template <int BYTES>
struct TransposeTiles : Groupable<THREADS> {
    gf_view in, out;
    gf_move_args move;
    int left;

    __device__ void operator()() const
    {
        constexpr int SIDE = tile_side(BYTES), GROUPS = SIDE / GROUP, WORDS = GROUPS * BYTES;
        constexpr int SQUARES = GF_DIV_UP(GROUPS * GROUPS, THREADS);
        __shared__ uint32_t tile[SIDE][WORDS + 1];
        const int x0 = left + blockIdx.y * SIDE, u0 = blockIdx.x * SIDE;

        Words<GROUP * BYTES> squares[SQUARES] = {};
#pragma unroll
        for (int s = 0; s < SQUARES; s++) {
            const int i = s * THREADS + threadIdx.x, x = x0 + i % GROUPS * GROUP;
#pragma unroll
            for (int k = 0; k < GROUP; k++) {
                const int u = u0 + i / GROUPS * GROUP + k;
                if (i < GROUPS * GROUPS && x < in.shape.width && u < out.shape.width) {
                    const auto row = load<BYTES>(gf_row(&in, move.y + u * move.dy) + x * BYTES);
                    memcpy(squares[s].word + k * BYTES, &row, sizeof row);
                }
            }
        }
#pragma unroll
        for (int s = 0; s < SQUARES; s++) {
            const int i = s * THREADS + threadIdx.x;
            const auto turned = shuffle<GROUP * BYTES>(squares[s], [](int byte) {
                const int pixel = byte / BYTES;
                return (pixel % GROUP * GROUP + pixel / GROUP) * BYTES + byte % BYTES;
            });
#pragma unroll
            for (int k = 0; k < GROUP * BYTES; k++)
                if (i < GROUPS * GROUPS)
                    tile[i % GROUPS * GROUP + k / BYTES][i / GROUPS * BYTES + k % BYTES] =
                        turned.word[k];
        }
        __syncthreads();

        constexpr int CHUNKS = WORDS / 4;
#pragma unroll
        for (int base = 0; base < SIDE * CHUNKS; base += THREADS) {
            const int i = base + threadIdx.x, row = i / CHUNKS, v = (x0 + row - move.x) * move.dx;
            if (row < SIDE && v >= out.top && v < out.bottom) {
                const uint32_t *from = &tile[row][i % CHUNKS * 4];
                store(gf_row(&out, v), u0 * BYTES + i % CHUNKS * 16, out.shape.width * BYTES,
                      Words<4>{from[0], from[1], from[2], from[3]});
            }
        }
    }
};

} // namespace

void gf_copy_cuda(const gf_call *call)
{
    if (args_of<gf_move_args>(call).dx > 0)
        return launch_copy<4, 0>(call);
    with_pixel_bytes(call->in.shape,
                     [&](auto bytes) { launch_copy<bytes % 3 ? 4 : 3, bytes>(call); });
}

void gf_transpose_cuda(const gf_call *call)
{
    const auto &move = args_of<gf_move_args>(call);
    const gf_view &out = call->out;
    with_pixel_bytes(out.shape, [&](auto bytes) {
        constexpr int SIDE = tile_side(bytes);
        const int first = move.dx > 0 ? out.top : move.x - (out.bottom - 1);
        const int left = first / SIDE * SIDE, right = first + out.bottom - out.top;
        const dim3 grid(GF_DIV_UP(out.shape.width, SIDE), GF_DIV_UP(right - left, SIDE));
        launch_groupable(call, grid, TransposeTiles<bytes>{{}, call->in, out, move, left});
    });
}
