// A block makes a tile in shared memory, and then stores its rows as whole words. A warp of
// threads takes 8 x 4 pixels at a time, which touch few cache lines of the input at any angle.
#include "device/launch.cuh"
#include "filters/warp/formula.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 256, ROWS = 32, APART = 8; // a thread's pixels lie in one row

__host__ __device__ constexpr int tile_width(int pixel_bytes)
{
    return pixel_bytes <= 4 ? 64 : 32;
}

// One axis of the input.
struct Side {
    double low, high; // between these, no pixel has an edge or the background in it
    double raiser;    // adding it leaves a position in fixed point, counted from the first tap
};

struct Job {
    gf_view in, out;
    gf_warp_args args;
    Side x, y;
};

// With a pixel to spare, for the rounding of the points between two that are tested.
Side side_of(const gf_warp_args &args, int corner, int size)
{
    const int margin = GF_MAX(args.taps / 2, 1) + 1;
    return {double(corner + margin), double(corner + size - margin - 1),
            args.rounder - corner - gf_warp_centre(args.taps)};
}

// The first tap, and the fraction that gives the weights.
template <int BITS>
struct Place {
    unsigned whole, fraction;

    __device__ static Place of(double at, const Side &side)
    {
        const double raised = at + side.raiser;
        const unsigned low = __double2loint(raised),
                       whole = __funnelshift_r(low, __double2hiint(raised), BITS);
        // With more bits, the lowest of the exponent are shifted in too.
        return {BITS > 20 ? whole & 0x1FFFFFFF : whole, low & ((1u << BITS) - 1)};
    }

    __device__ float share() const
    {
        return __uint_as_float(0x3F800000 + (fraction << (23 - BITS))) - 1;
    }
};

template <int BITS>
struct Window {
    Place<BITS> x, y;
};

// False unless all of the pixels are well inside.
template <int TAPS, bool PERSPECTIVE, int BITS, int N>
__device__ bool find_plain_windows(Window<BITS> (&windows)[N], const Job &job, double u, double v)
{
    bool plain = true;
#pragma unroll
    for (int k = 0; k < N; k++) {
        const gf_warp_point p = gf_warp_project(&job.args, k ? u + k * APART : u, v, PERSPECTIVE);
        if (k == 0 || k == N - 1)
            plain &= (p.inverse_w > 0) & (p.x >= job.x.low) & (p.x < job.x.high) &
                     (p.y >= job.y.low) & (p.y < job.y.high);
        windows[k] = {Place<BITS>::of(TAPS == GF_WARP_NEAREST ? p.x + 0.5 : p.x, job.x),
                      Place<BITS>::of(TAPS == GF_WARP_NEAREST ? p.y + 0.5 : p.y, job.y)};
    }
    return plain;
}

__device__ bool are_sharp(const gf_warp_args &args, double u, double v, int count)
{
    bool sharp = true;
#pragma unroll 1
    for (int k = 0; sharp && k < count; k++)
        sharp = gf_warp_is_sharp(
            gf_warp_derive(&args, gf_warp_project(&args, u + k * APART, v, args.perspective)));
    return sharp;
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

// Rows are mixed as integers, in units of 2^-15 of a level, which then stand in the low bits of a
// float.
template <int C>
__device__ void mix_bytes_linearly(uint32_t (&samples)[C], const uint8_t *from, unsigned stride,
                                   unsigned skew, Window<15> window)
{
    constexpr unsigned ONE = 1 << 15, BIAS = 0x4B000000;
    const unsigned weights = window.x.fraction * 0xFFFF + ONE; // ONE - fraction, and fraction
    const float wy[] = {0, window.y.share()};
    float rows[C][2];
#pragma unroll
    for (int j = 0; j < 2; j++) {
        const auto row = load_bytes<2 * C>(from + uint64_t(stride) * j, skew);
        if constexpr (C == 1) {
            rows[0][j] = __uint_as_float(__dp2a_lo(weights, row.word[0], BIAS));
        } else {
            const unsigned firsts = __byte_perm(row.word[0], row.word[1], 0x4130);
            const unsigned thirds = __byte_perm(row.word[0], row.word[1], 0x52);
            rows[0][j] = __uint_as_float(__dp2a_lo(weights, firsts, BIAS));
            rows[1][j] = __uint_as_float(__dp2a_hi(weights, firsts, BIAS));
            rows[2][j] = __uint_as_float(__dp2a_lo(weights, thirds, BIAS));
        }
    }
    // The mix needs no saturation, and bits above a sample are not stored.
#pragma unroll
    for (int c = 0; c < C; c++) {
        const float units = gf_warp_mix(rows[c], 8388608.0f, wy, GF_WARP_LINEAR);
        samples[c] = __float_as_uint(__fmaf_rz(units + 0.5f * ONE, 1.0f / ONE, 8388608.0f));
    }
}

template <gf_depth DEPTH, int C, int TAPS, int BITS>
__device__ void make_plain_pixel(uint32_t (&samples)[C], const gf_view &in, Window<BITS> window)
{
    constexpr int BYTES = C << DEPTH;
    // The input is whole, and its rows start at whole words.
    const unsigned stride = in.stride, offset = window.x.whole * BYTES,
                   skew = BYTES % 4 ? offset % 4 : 0;
    const uint8_t *from = in.data + (uint64_t(window.y.whole) * stride + (offset - skew));
    if constexpr (TAPS == GF_WARP_NEAREST) {
        const auto pixel = load_bytes<BYTES>(from, skew);
#pragma unroll
        for (int c = 0; c < C; c++)
            samples[c] = pixel.template sample<DEPTH>(c);
    } else if constexpr (TAPS == GF_WARP_LINEAR && BITS == 15) {
        mix_bytes_linearly(samples, from, stride, skew, window);
    } else {
        float wx[GF_WARP_MAX_TAPS], wy[GF_WARP_MAX_TAPS], rows[C][TAPS], terms[C];
        gf_warp_weights(wx, window.x.share(), TAPS);
        gf_warp_weights(wy, window.y.share(), TAPS);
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
        for (int c = 0; c < C; c++)
            samples[c] = gf_warp_sample(terms[c], terms[C - 1], c, DEPTH, C);
    }
}

template <gf_depth DEPTH, int C, int TAPS, int BITS>
__global__ __launch_bounds__(THREADS, TAPS <= GF_WARP_CUBIC ? 4 : 2) void warp_tiles(Job job)
{
    constexpr int BYTES = C << DEPTH, WIDTH = tile_width(BYTES), CHUNKS = WIDTH * BYTES / 16;
    __shared__ uint4 tile[ROWS][CHUNKS + 2]; // a warp's four rows then start in different banks
    const gf_warp_args &args = job.args;
    const int left = blockIdx.x * WIDTH, top = job.out.top + blockIdx.y * ROWS;
    const int y = threadIdx.x / APART;
    const double v = top + y + args.out_y;
    const auto keep = [&](int x, const uint32_t(&samples)[C]) {
#pragma unroll
        for (int c = 0; c < C; c++)
            gf_store(tile[y], x * C + c, DEPTH, samples[c]);
    };

    // With few taps, several pixels' loads must be under way together.
    constexpr int BATCH = TAPS <= GF_WARP_LINEAR ? 4 : 1;
#pragma unroll 1
    for (int x = threadIdx.x % APART; x < WIDTH; x += BATCH * APART) {
        const double u = left + x + args.out_x;
        Window<BITS> windows[BATCH];
        uint32_t samples[C];
        if ((!args.shrinks || are_sharp(args, u, v, BATCH)) &&
            (args.perspective ? find_plain_windows<TAPS, true>(windows, job, u, v)
                              : find_plain_windows<TAPS, false>(windows, job, u, v))) {
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                make_plain_pixel<DEPTH, C, TAPS>(samples, job.in, windows[k]);
                keep(x + k * APART, samples);
            }
            continue;
        }
#pragma unroll 1
        for (int k = 0; k < BATCH; k++) {
            gf_warp_pixel(samples, &job.in, &args, left + x + k * APART, top + y, DEPTH, C, TAPS);
            keep(x + k * APART, samples);
        }
    }

    // Each row was made by one warp, which now stores it.
    __syncwarp();
    const int bytes = top + y < job.out.bottom ? (job.out.shape.width - left) * BYTES : 0;
    uint4 *row = reinterpret_cast<uint4 *>(gf_row(&job.out, top + y) + left * BYTES);
#pragma unroll
    for (int first = 0; first < CHUNKS; first += APART) {
        const int i = first + threadIdx.x % APART;
        if (i < CHUNKS && 16 * i < bytes)
            row[i] = tile[y][i];
    }
}

} // namespace

void gf_warp_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_warp_args>(call);
    const Job job = {call->in, call->out, args, side_of(args, args.in_x, call->in.shape.width),
                     side_of(args, args.in_y, call->in.shape.height)};
    const dim3 grid =
        grid_over(call, job.out.shape.width, tile_width(gf_pixel_bytes(job.out.shape)), ROWS);
    with_depth(job.out.shape, [&](auto depth) {
        with_channels(job.out.shape, [&](auto channels) {
            with_constant<1, 2, 4, 6>(job.args.taps, [&](auto taps) {
                constexpr gf_depth DEPTH = decltype(depth)::value;
                constexpr int C = decltype(channels)::value, BITS = GF_WARP_FRACTION_BITS(DEPTH, C);
                launch(call, warp_tiles<DEPTH, C, decltype(taps)::value, BITS>, grid, THREADS, job);
            });
        });
    });
}
