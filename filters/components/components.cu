#include "filters/components/components.h"
#include "filters/pixelwise.cuh"
#include "filters/scan.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 256, SUM_THREADS = 1024;

// A thread makes a quarter of a word.
template <class F>
struct FindBits {
    gf_view in;
    gf_components c;
    bool hysteresis;

    __device__ void operator()(int quarter, int y) const
    {
        uint32_t set = 0, strong = 0;
#pragma unroll
        for (int first = 0; first < 16; first += GROUP) {
            const int x = 16 * quarter + first;
            const auto group = F::read(in, x < in.shape.width ? x : 0, y);
#pragma unroll
            for (int k = 0; k < GROUP; k++) {
                const gf_rgba pixel = F::pixel(group, k);
                set |= gf_is_set(pixel, F::BYTES == 1 && hysteresis, F::DEPTH) << (first + k);
                strong |= (pixel.v[0] == GF_STRONG_EDGE) << (first + k);
            }
        }
        const uint32_t inside = (1u << GF_CLAMP(in.shape.width - 16 * quarter, 0, 16)) - 1;
        const size_t index = size_t(y) * c.across * 4 + quarter;
        reinterpret_cast<uint16_t *>(c.set)[index] = set & inside;
        if (F::BYTES == 1 && hysteresis)
            reinterpret_cast<uint16_t *>(c.strong)[index] = strong & inside;
    }
};

// The phases in which a warp goes along a row.
template <gf_components_phase PHASE>
__global__ __launch_bounds__(THREADS) void along_rows(gf_components c, int top, int bottom)
{
    const int y = top + (blockIdx.x * THREADS + threadIdx.x) / WARP, lane = threadIdx.x % WARP;
    if (y >= bottom)
        return;
    uint32_t count = 0;
    if constexpr (PHASE == GF_FIND_RUNS) {
        for (int i = lane; i - lane < c.across; i += WARP) {
            const uint32_t own = i < c.across ? gf_count_bits(gf_mask_word_at(&c, i, y).starts) : 0;
            const uint32_t through = count + sum_through_lane(own);
            if (i < c.across)
                c.ranks[size_t(y) * c.across + i] = through - own;
            count = __shfl_sync(~0u, through, WARP - 1);
        }
        c.runs[y] = count;
    } else if constexpr (PHASE == GF_JOIN_STRIPS) {
        for (uint32_t run = c.runs[y] + lane, end = c.runs[y + 1]; run < end; run += WARP) {
            c.parents[run] = run;
            c.values[run] = 0;
        }
    } else {
        for (uint32_t first = c.runs[y], end = c.runs[y + 1]; first < end; first += WARP) {
            const uint32_t run = first + lane;
            const bool root = run < end && c.parents[run] == run;
            const uint32_t roots = __ballot_sync(~0u, root);
            if (PHASE == GF_NUMBER_ROOTS && root)
                c.values[run] = c.roots[y] + count + __popc(roots << (WARP - 1 - lane));
            count += __popc(roots);
        }
        if (PHASE == GF_COUNT_ROOTS)
            c.roots[y] = count;
    }
}

template <gf_components_phase PHASE>
void launch_along_rows(const gf_call *call, gf_components c)
{
    const int top = call->out.top, bottom = call->out.bottom;
    launch(call, along_rows<PHASE>, GF_DIV_UP(bottom - top, THREADS / WARP), THREADS, c, top,
           bottom);
}

// One block, with a share of the rows for each thread.
__global__ __launch_bounds__(SUM_THREADS) void sum_rows(uint32_t *counts, int height)
{
    const int share = GF_DIV_UP(height, SUM_THREADS);
    const int top = threadIdx.x * share, bottom = min(top + share, height);
    uint32_t own = 0;
    for (int y = top; y < bottom; y++)
        own += counts[y];
    uint32_t sum = sum_before_thread<SUM_THREADS>(own);
    for (int y = top; y < bottom; y++) {
        const uint32_t count = counts[y];
        counts[y] = sum;
        sum += count;
    }
    if (threadIdx.x == SUM_THREADS - 1)
        counts[height] = sum;
}

struct JoinStrips {
    gf_components c;
    bool diagonal;

    __device__ void operator()(int i, int y) const
    {
        if (y % GF_STRIP_ROWS)
            gf_join_word(&c, i, y, diagonal);
    }
};

__global__ __launch_bounds__(THREADS) void join_seams(gf_components c, unsigned words,
                                                      bool diagonal)
{
    const unsigned k = blockIdx.x * THREADS + threadIdx.x;
    if (k < words)
        gf_join_word(&c, k % c.across, (k / c.across + 1) * GF_STRIP_ROWS, diagonal);
}

struct MarkStrong {
    gf_components c;

    __device__ void operator()(int i, int y) const
    {
        gf_mark_word(&c, i, y);
    }
};

// A thread paints 16 bytes, a run at a time. Bytes are hysteresis's, which adds the strong edges.
template <gf_depth DEPTH>
struct Paint {
    static constexpr int PIXELS = 16 >> DEPTH;
    gf_view out;
    gf_components c;

    // The multiplications spread the bits of `pixels` to the lowest of each sample.
    __device__ static void paint(Words<4> &words, uint32_t pixels, uint32_t value)
    {
#pragma unroll
        for (int i = 0; i < 4; i++)
            words.word[i] |=
                value * (DEPTH == GF_U8 ? (pixels >> 4 * i & 15) * 0x204081 & 0x01010101
                                        : (pixels >> 2 * i & 3) * 0x8001 & 0x00010001);
    }

    __device__ void operator()(int chunk, int y) const
    {
        const int x = chunk * PIXELS, shift = x % 64;
        const gf_mask_word word = gf_mask_word_at(&c, x / 64, y);
        Words<4> words = {};
        if (DEPTH == GF_U8)
            paint(words, uint32_t(c.strong[word.index] >> shift), GF_STRONG_EDGE);
        for (uint32_t left = uint32_t(word.set >> shift) & ((1 << PIXELS) - 1); left;) {
            const uint32_t run = left & ~(left + (left & -left));
            paint(words, run,
                  gf_run_value(&c, word, y, gf_through_lowest(uint64_t(left) << shift)));
            left &= ~run;
        }
        store(gf_row(&out, y) + 16 * chunk, 0, 16, words);
    }
};

} // namespace

void gf_components_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_components_args>(call);
    const gf_components c = gf_components_of(call);
    const int height = call->in.shape.height;
    const unsigned seam_words = (height - 1) / GF_STRIP_ROWS * c.across;
    switch (args.phase) {
    case GF_FIND_RUNS:
        with_format(call->in.shape, [&](auto format) {
            for_each_item(call, 4 * c.across,
                          FindBits<decltype(format)>{call->in, c, args.hysteresis});
        });
        return launch_along_rows<GF_FIND_RUNS>(call, c);
    case GF_SUM_RUNS:
        return launch(call, sum_rows, 1, SUM_THREADS, c.runs, height);
    case GF_JOIN_STRIPS:
        launch_along_rows<GF_JOIN_STRIPS>(call, c);
        return for_each_item(call, c.across, JoinStrips{c, args.diagonal});
    case GF_JOIN_SEAMS:
        return launch(call, join_seams, seam_words / THREADS + 1, THREADS, c, seam_words,
                      args.diagonal);
    case GF_MARK_STRONG:
        return for_each_item(call, c.across, MarkStrong{c});
    case GF_COUNT_ROOTS:
        return launch_along_rows<GF_COUNT_ROOTS>(call, c);
    case GF_SUM_ROOTS:
        return launch(call, sum_rows, 1, SUM_THREADS, c.roots, height);
    case GF_NUMBER_ROOTS:
        return launch_along_rows<GF_NUMBER_ROOTS>(call, c);
    case GF_PAINT_RUNS:
        return with_constant<GF_U8, GF_U16>(call->out.shape.depth, [&](auto depth) {
            for_each_item(call, int(GF_DIV_UP(gf_row_bytes(call->out.shape), 16)),
                          Paint<decltype(depth)::value>{call->out, c});
        });
    }
}
