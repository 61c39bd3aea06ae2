// A block makes a square tile in shared memory, and then stores its rows as whole words. A warp of
// threads takes 8 x 4 pixels at a time, which touch few cache lines of the input at any angle.
#include "device/launch.cuh"
#include "filters/warp/formula.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int SIDE = 32, THREADS = 256, PIXELS = SIDE * SIDE / THREADS, APART = SIDE / PIXELS;

struct Job {
    gf_view in, out;
    gf_warp_args args;
};

// The first tap of a window, and the fractions that give the weights.
struct Window {
    int x, y;
    float tx, ty;
};

// False unless the pixel is one probe, with neither an edge nor the background in it.
template <int TAPS, bool PERSPECTIVE>
__device__ bool find_plain_window(Window &window, const Job &job, double u, double v)
{
    constexpr int MARGIN = GF_WARP_MAX_TAPS / 2;
    const gf_warp_args &args = job.args;
    const gf_warp_point p = gf_warp_locate(&args, u, v, PERSPECTIVE);
    const double x = TAPS == GF_WARP_NEAREST ? p.x + 0.5 : p.x,
                 y = TAPS == GF_WARP_NEAREST ? p.y + 0.5 : p.y;
    const int left = __double2int_rd(x), top = __double2int_rd(y); // these saturate
    const unsigned column = unsigned(left) - args.in_x, row = unsigned(top) - args.in_y;
    window = {int(column) - gf_warp_centre(TAPS), int(row) - gf_warp_centre(TAPS), float(x - left),
              float(y - top)};
    bool plain = column - MARGIN < unsigned(max(job.in.shape.width - 2 * MARGIN, 0)) &&
                 row - MARGIN < unsigned(max(job.in.shape.height - 2 * MARGIN, 0));
    if (args.shrinks)
        plain &= gf_warp_is_sharp(gf_warp_derive(&args, p));
    return plain;
}

template <int TAPS, bool PERSPECTIVE, int N>
__device__ bool find_plain_windows(Window (&windows)[N], const Job &job, double u, double v)
{
    bool plain = true;
#pragma unroll
    for (int k = 0; k < N; k++)
        plain &= find_plain_window<TAPS, PERSPECTIVE>(windows[k], job, u, k ? v + k * APART : v);
    return plain;
}

// BYTES bytes that start `skew` bytes into a word. No word is loaded that holds none of them.
template <int BYTES>
__device__ Words<GF_DIV_UP(BYTES, 4)> load_bytes(const uint8_t *word, unsigned skew)
{
    constexpr int N = GF_DIV_UP(BYTES, 4);
    const auto words = make_words<N + 1>([&](int i) {
        return i < N || skew > 4 * N - BYTES ? __ldg(reinterpret_cast<const uint32_t *>(word) + i)
                                             : 0;
    });
    return make_words<N>(
        [&](int i) { return __funnelshift_r(words.word[i], words.word[i + 1], 8 * skew); });
}

// Channel `c` of a row of taps. Without alpha, levels are mixed as 2^23 + level, which needs no
// conversion.
template <gf_depth DEPTH, int C, int TAPS, int N>
__device__ float mix_row(const Words<N> &row, int c, const float *weights)
{
    constexpr bool BIASED = DEPTH != GF_F32 && C % 2;
    float values[TAPS];
#pragma unroll
    for (int i = 0; i < TAPS; i++) {
        const int at = i * C + c;
        if constexpr (BIASED && DEPTH == GF_U8)
            values[i] = __uint_as_float(__byte_perm(row.word[at / 4], 0x4B000000, 0x7440 + at % 4));
        else if constexpr (BIASED)
            values[i] = __uint_as_float(
                __byte_perm(row.word[at / 2], 0x4B000000, at % 2 ? 0x7432 : 0x7410));
        else
            values[i] = gf_warp_term(row.template value<DEPTH>(at),
                                     row.template value<DEPTH>(i * C + C - 1), c, DEPTH, C);
    }
    return gf_warp_mix(values, BIASED ? 8388608.0f : 0.0f, weights, TAPS);
}

template <gf_depth DEPTH, int C, int TAPS>
__device__ void make_plain_pixel(uint32_t (&samples)[C], const gf_view &in, Window window)
{
    constexpr int BYTES = C << DEPTH;
    // The input is whole, and its rows start at whole words.
    const unsigned stride = in.stride, offset = window.x * BYTES, skew = BYTES % 4 ? offset % 4 : 0;
    const uint8_t *from = in.data + (uint64_t(unsigned(window.y)) * stride + (offset - skew));
    if constexpr (TAPS == GF_WARP_NEAREST) {
        const auto pixel = load_bytes<BYTES>(from, skew);
#pragma unroll
        for (int c = 0; c < C; c++)
            samples[c] = pixel.template sample<DEPTH>(c);
    } else {
        float wx[GF_WARP_MAX_TAPS], wy[GF_WARP_MAX_TAPS], rows[C][TAPS], terms[C];
        gf_warp_weights(wx, window.tx, TAPS);
        gf_warp_weights(wy, window.ty, TAPS);
#pragma unroll
        for (int j = 0; j < TAPS; j++) {
            const auto row = load_bytes<TAPS * BYTES>(from + uint64_t(stride) * j, skew);
#pragma unroll
            for (int c = 0; c < C; c++)
                rows[c][j] = mix_row<DEPTH, C, TAPS>(row, c, wx);
        }
#pragma unroll
        for (int c = 0; c < C; c++)
            terms[c] = gf_warp_mix(rows[c], 0, wy, TAPS);
#pragma unroll
        for (int c = 0; c < C; c++) {
            // A linear mix of levels needs no saturation. Bits above a sample are not stored.
            if constexpr (TAPS == GF_WARP_LINEAR && DEPTH != GF_F32 && C % 2)
                samples[c] = __float_as_uint(__fadd_rz(terms[c] + 0.5f, 8388608.0f));
            else
                samples[c] = gf_warp_sample(terms[c], terms[C - 1], c, DEPTH, C);
        }
    }
}

template <gf_depth DEPTH, int C, int TAPS>
__global__ __launch_bounds__(THREADS, TAPS <= GF_WARP_CUBIC ? 4 : 2) void warp_tiles(Job job)
{
    constexpr int BYTES = C << DEPTH, CHUNKS = SIDE * BYTES / 16;
    __shared__ uint4 tile[SIDE][CHUNKS + 1];
    const gf_warp_args &args = job.args;
    const int left = blockIdx.x * SIDE, top = job.out.top + blockIdx.y * SIDE;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int x = warp % 4 * 8 + lane % 8, y = warp / 4 * 4 + lane / 8;
    const auto keep = [&](int k, const uint32_t(&samples)[C]) {
#pragma unroll
        for (int c = 0; c < C; c++)
            gf_store(tile[y + k * APART], x * C + c, DEPTH, samples[c]);
    };

    // With few taps, several pixels' loads must be under way together.
    constexpr int BATCH = TAPS <= GF_WARP_LINEAR ? PIXELS : 1;
#pragma unroll 1
    for (int first = 0; first < PIXELS; first += BATCH) {
        const double u = left + x + args.out_x, v = top + y + first * APART + args.out_y;
        Window windows[BATCH];
        uint32_t samples[C];
        if (args.perspective ? find_plain_windows<TAPS, true>(windows, job, u, v)
                             : find_plain_windows<TAPS, false>(windows, job, u, v)) {
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                make_plain_pixel<DEPTH, C, TAPS>(samples, job.in, windows[k]);
                keep(first + k, samples);
            }
            continue;
        }
#pragma unroll 1
        for (int k = first; k < first + BATCH; k++) {
            gf_warp_pixel(samples, &job.in, &args, left + x, top + y + k * APART, DEPTH, C, TAPS);
            keep(k, samples);
        }
    }
    __syncthreads();

    for (int i = threadIdx.x; i < SIDE * CHUNKS; i += THREADS) {
        const int row = i / CHUNKS, offset = left * BYTES + i % CHUNKS * 16;
        if (top + row < job.out.bottom && offset < job.out.shape.width * BYTES)
            *reinterpret_cast<uint4 *>(gf_row(&job.out, top + row) + offset) =
                tile[row][i % CHUNKS];
    }
}

} // namespace

void gf_warp_cuda(const gf_call *call)
{
    const Job job = {call->in, call->out, args_of<gf_warp_args>(call)};
    const dim3 grid = grid_over(call, job.out.shape.width, SIDE, SIDE);
    with_depth(job.out.shape, [&](auto depth) {
        with_channels(job.out.shape, [&](auto channels) {
            with_constant<1, 2, 4, 6>(job.args.taps, [&](auto taps) {
                launch(call,
                       warp_tiles<decltype(depth)::value, decltype(channels)::value,
                                  decltype(taps)::value>,
                       grid, THREADS, job);
            });
        });
    });
}
