// A thread block unfilters an image as a wavefront. A thread takes a row in pieces of 16 bytes, one
// piece behind the thread above, and then moves on to the row THREADS further down.
#include "device/launch.cuh"
#include "io/png/gpu/unfilter.h"

namespace
{

constexpr int THREADS = 128, PIECE = 16, MAX_REACH = 8;
static_assert(PIECE <= GF_GPU_ALIGN && 2 * PIECE <= GF_PNG_PADDING);

// A piece of a row, after the end of the piece before.
struct Context {
    uint32_t words[(MAX_REACH + PIECE) / 4] = {};

    __device__ uint32_t byte(int i) const
    {
        return __byte_perm(words[(MAX_REACH + i) / 4], 0, 0x4440 + (MAX_REACH + i) % 4);
    }

    __device__ void advance(uint4 piece, bool starts_row)
    {
        *this = {{starts_row ? 0 : words[4], starts_row ? 0 : words[5], piece.x, piece.y, piece.z,
                  piece.w}};
    }
};

// The two aligned vectors around a piece, which are loaded a step before they are needed.
struct Input {
    uint4 low, high;
    int skew, filter;

    __device__ void load(const uint8_t *row, int x)
    {
        if (x == 0)
            filter = __ldg(row);
        const uint8_t *from = row + 1 + x * PIECE;
        skew = reinterpret_cast<uintptr_t>(from) % PIECE;
        low = __ldg(reinterpret_cast<const uint4 *>(from - skew));
        high = __ldg(reinterpret_cast<const uint4 *>(from - skew) + 1);
    }

    // Filters pair each byte with the same byte of other samples, so they can be swapped first.
    __device__ uint4 piece(bool swap) const
    {
        uint32_t w[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        for (int i = 0; i < 6; i++)
            w[i] = skew & 8 ? w[i + 2] : w[i];
        for (int i = 0; i < 5; i++)
            w[i] = skew & 4 ? w[i + 1] : w[i];
        const uint32_t order = (swap ? 0x2301 : 0x3210) + 0x1111 * (skew % 4);
        return {__byte_perm(w[0], w[1], order), __byte_perm(w[1], w[2], order),
                __byte_perm(w[2], w[3], order), __byte_perm(w[3], w[4], order)};
    }
};

// With zeros for the neighbours that they do not use, None, Sub and Up are cases of Paeth.
__device__ int predict(bool average, int left, int up, int corner)
{
    const int to_left = __sad(up, corner, 0), to_up = __sad(left, corner, 0);
    const int to_corner = __sad(left + up, 2 * corner, 0);
    const int nearer = to_left <= to_up ? left : up;
    const int paeth = min(to_left, to_up) <= to_corner ? nearer : corner;
    return average ? (left + up) >> 1 : paeth;
}

// `row` comes with a piece of differences, and leaves with the bytes that they stand for.
template <int REACH>
__device__ uint4 unfilter_piece(int filter, Context &row, const Context &above)
{
    const uint32_t left_mask = filter == GF_PNG_NONE || filter == GF_PNG_UP ? 0 : ~0u;
    Context up, corner;
    for (int i = 0; i < GF_COUNT(up.words); i++) {
        up.words[i] = filter >= GF_PNG_UP ? above.words[i] : 0;
        corner.words[i] = filter == GF_PNG_PAETH ? above.words[i] : 0;
    }
    uint32_t bytes[PIECE];
#pragma unroll
    for (int i = 0; i < PIECE; i++) {
        const int left = (i < REACH ? row.byte(i - REACH) : bytes[i - REACH]) & left_mask & 0xFF;
        bytes[i] = row.byte(i) +
                   predict(filter == GF_PNG_AVERAGE, left, up.byte(i), corner.byte(i - REACH));
    }
    uint32_t *words = row.words + MAX_REACH / 4;
    for (int i = 0; i < PIECE; i += 4)
        words[i / 4] = __byte_perm(__byte_perm(bytes[i], bytes[i + 1], 0x40),
                                   __byte_perm(bytes[i + 2], bytes[i + 3], 0x40), 0x5410);
    return {words[0], words[1], words[2], words[3]};
}

// Gives whether this thread's rows had valid filters.
template <int REACH>
__device__ bool unfilter_image(const gf_png_image &image, const uint8_t *in, uint8_t *out,
                               uint4 (&handed_down)[2][THREADS])
{
    const int t = threadIdx.x, height = image.shape.height;
    const int pieces = GF_DIV_UP(image.row_bytes, PIECE);
    const size_t in_stride = image.row_bytes + 1, stride = image.row_stride;
    const bool swap = image.bits == 16;
    // The first thread loads its row above from the output, a step early, so it needs one to spare.
    const int period = max(pieces, THREADS + 1);
    const int steps = (height - 1) / THREADS * period + (height - 1) % THREADS + pieces;

    in += t * in_stride;
    out += t * stride;
    Context row, above;
    Input input = {};
    uint4 from_output = {};
    int filter = 0;
    bool valid = true, active = false;
    for (int step = -1, x = -1 - t, y = t; step < steps; step++) {
        uint4 *const to = reinterpret_cast<uint4 *>(out) + x;
        if (active) {
            filter = x == 0 ? input.filter : filter;
            valid &= filter < GF_PNG_FILTER_COUNT;
            row.advance(input.piece(swap), x == 0);
            above.advance(t ? handed_down[step & 1][t - 1] : from_output, x == 0);
        }
        if (++x == period) {
            x = 0;
            y += THREADS;
            in += THREADS * in_stride;
            out += THREADS * stride;
        }
        const bool goes_on = x >= 0 && x < pieces && y < height;
        if (goes_on)
            input.load(in, x);
        if (goes_on && t == 0 && y > 0)
            from_output = reinterpret_cast<const uint4 *>(out - stride)[x];
        if (active)
            handed_down[~step & 1][t] = *to = unfilter_piece<REACH>(filter, row, above);
        active = goes_on;
        __syncthreads();
    }
    return valid;
}

__global__ void __launch_bounds__(THREADS)
    unfilter(const gf_png_image *images, const uint8_t *filtered, uint8_t *rows, bool *rejected)
{
    __shared__ uint4 handed_down[2][THREADS];
    if (rejected[blockIdx.x])
        return;
    const gf_png_image &image = images[blockIdx.x];
    const uint8_t *in = filtered + image.filtered;
    uint8_t *out = rows + image.rows;
    const int reach = gf_png_filter_reach(&image);
    const bool valid = reach == 1   ? unfilter_image<1>(image, in, out, handed_down)
                       : reach == 2 ? unfilter_image<2>(image, in, out, handed_down)
                       : reach == 3 ? unfilter_image<3>(image, in, out, handed_down)
                       : reach == 4 ? unfilter_image<4>(image, in, out, handed_down)
                       : reach == 6 ? unfilter_image<6>(image, in, out, handed_down)
                                    : unfilter_image<8>(image, in, out, handed_down);
    if (!valid)
        rejected[blockIdx.x] = true;
}

constexpr int EXPANDING_BLOCKS = 16, EXPANDING_WARPS = 8; // for each image; in each block

__global__ void expand(const gf_png_image *__restrict__ images, uint8_t *buffer,
                       const bool *rejected)
{
    const gf_png_image &image = images[blockIdx.x];
    if (rejected[blockIdx.x] || image.expansion == GF_PNG_AS_STORED)
        return;
    for (int y = blockIdx.y * EXPANDING_WARPS + threadIdx.y; y < image.shape.height;
         y += EXPANDING_BLOCKS * EXPANDING_WARPS)
        for (int x = threadIdx.x; x < image.shape.width; x += 32)
            gf_png_expand_pixel(&image, buffer, x, y);
}

} // namespace

void gf_png_unfilter_rows_cuda(const gf_call *call)
{
    gf::launch(call, unfilter, gf::args_of<gf_png_counts>(call).images, THREADS,
               static_cast<const gf_png_image *>(call->table), call->in.data, call->out.data,
               static_cast<bool *>(call->scratch));
}

void gf_png_expand_cuda(const gf_call *call)
{
    gf::launch(call, expand, dim3(gf::args_of<gf_png_counts>(call).images, EXPANDING_BLOCKS),
               dim3(32, EXPANDING_WARPS), static_cast<const gf_png_image *>(call->table),
               call->out.data, static_cast<const bool *>(call->scratch));
}
