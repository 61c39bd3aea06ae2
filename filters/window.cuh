// Small windows over integer images at nearly the speed of a copy.
//
// A row is treated as bytes, so that the next pixel is only an offset. Each thread makes 16 bytes
// of several rows and keeps the window in registers. A filter supplies:
//
//   WindowShape                 as its base
//   Row prepare(Span)           whatever it keeps of one input row
//   Words<4> combine(rows)      16 output bytes from 2 RADIUS + 1 prepared rows, top first
//   uint32_t sample(in, i, y)   one sample the plain way, for the left and right edges
#ifndef GF_FILTERS_WINDOW_CUH
#define GF_FILTERS_WINDOW_CUH

#include "device/launch.cuh"
#include "filters/words.cuh"

namespace gf
{

constexpr int CHUNK = 16;
constexpr int WINDOW_THREADS = 128;

// ROWS is how many rows a thread makes.
template <int RADIUS_, int CHANNELS_, int ROWS_, gf_depth DEPTH_ = GF_U8>
struct WindowShape {
    static constexpr int RADIUS = RADIUS_, CHANNELS = CHANNELS_, ROWS = ROWS_;
    static constexpr gf_depth DEPTH = DEPTH_;
    static constexpr int AHEAD = 2; // rows that are loading while one is worked on
};

// A thread's 16 bytes of one row, with at least REACH more on each side.
template <int REACH>
struct Span {
    static constexpr int SIDE = REACH <= 4 ? 1 : REACH <= 8 ? 2 : 4; // in words
    static_assert(REACH <= CHUNK);

    Words<4 + 2 *SIDE> words = {};

    __device__ void read(const uint8_t *chunk)
    {
        const Words<4> middle = load<4>(chunk);
        const Words<SIDE> left = load<SIDE>(chunk - 4 * SIDE), right = load<SIDE>(chunk + CHUNK);
        memcpy(words.word, &left, sizeof left);
        memcpy(words.word + SIDE, &middle, sizeof middle);
        memcpy(words.word + SIDE + 4, &right, sizeof right);
    }

    // Indices count from the first of the 16.
    __device__ uint32_t byte(int i) const
    {
        return words.byte(4 * SIDE + i);
    }

    __device__ int level16(int i) const
    {
        return words.template sample<GF_U16>(2 * SIDE + i);
    }

    // Bytes i and i + 2 in 16-bit halves, so that one instruction works on both.
    __device__ uint32_t pair(int i) const
    {
        const int at = 4 * SIDE + i;
        const auto within_word = [&](int word) {
            return __byte_perm(words.word[word], 0, at % 2 ? 0x4341 : 0x4240);
        };
        if (at % 4 < 2)
            return within_word(at / 4);
        return __byte_perm(within_word(at / 4), within_word(at / 4 + 1), 0x5432);
    }
};

// A chunk is 8 pairs. This is the first byte of pair `p`: 0, 1, 4, 5 and so on.
constexpr int PAIRS = CHUNK / 2;

__device__ constexpr int pair_start(int p)
{
    return p / 2 * 4 + p % 2;
}

// Bytes beyond a row's ends are read as they come; window_edge() remakes what depends on them.
template <class Filter>
__device__ void window_chunks(const gf_view &in, const gf_view &out, gf_border border,
                              const Filter &filter, int x, int top, bool inside)
{
    constexpr int RADIUS = Filter::RADIUS, SIZE = 2 * RADIUS + 1, READS = Filter::ROWS + SIZE - 1;
    constexpr int AHEAD = Filter::AHEAD;
    static_assert(READS <= WARP);

    // Each lane takes one row through the border, which leaves the loads free of branches.
    const int wanted = top - RADIUS + threadIdx.x % WARP;
    const int source =
        wanted < out.bottom + RADIUS ? gf_border_index(wanted, in.shape.height, border) : -1;

    Span<(RADIUS * Filter::CHANNELS << Filter::DEPTH)> spans[READS];
    const uint8_t *const row_0 = rows_below(in.data + x, -in.top, in.stride);
    const auto read = [&](int k) {
        const int y = __shfl_sync(~0u, source, k);
        if (inside && y >= 0)
            spans[k].read(rows_below(row_0, y, in.stride));
    };
#pragma unroll
    for (int k = 0; k < AHEAD; k++)
        read(k);

        // The other rows go to L2 meanwhile, which takes no registers. Eight lanes share a cache
        // line.
#pragma unroll
    for (int first = AHEAD; first < READS; first += 8) {
        const int k = first + threadIdx.x % 8, y = __shfl_sync(~0u, source, k);
        if (inside && y >= 0 && k < READS)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(rows_below(row_0, y, in.stride)));
    }

    uint8_t *const to = rows_below(out.data + x, top - out.top, out.stride);
    const int count = inside ? out.bottom - top : 0;
    typename Filter::Row rows[SIZE];
#pragma unroll
    for (int k = 0; k < READS; k++) {
        if (k + AHEAD < READS)
            read(k + AHEAD);
#pragma unroll
        for (int i = 1; i < SIZE; i++)
            if (k + i >= SIZE)
                rows[i - 1] = rows[i];
        rows[SIZE - 1] = filter.prepare(spans[k]);

        if (const int row = k - (SIZE - 1); row >= 0) {
            const Words<4> result = filter.combine(rows);
            if (row < count)
                store(rows_below(to, row, out.stride), 0, CHUNK, result);
        }
    }
}

// A warp remakes samples `first` up to `end` of its rows the plain way.
template <class Filter>
__device__ void window_edge(gf_view in, const gf_view &out, const Filter &filter, int first,
                            int end, int top)
{
    in.shape.depth = Filter::DEPTH; // as constants, these simplify the formula
    in.shape.layout = gf_layout(Filter::CHANNELS - 1);
    for (int k = threadIdx.x % WARP; k < (end - first) * Filter::ROWS; k += WARP) {
        const int i = first + k / Filter::ROWS, y = top + k % Filter::ROWS;
        if (y < out.bottom)
            gf_store(gf_row(&out, y), i, Filter::DEPTH, filter.sample(in, i, y));
    }
}

template <class Filter, int BLOCKS>
struct Window : Groupable<WINDOW_THREADS, BLOCKS> {
    gf_view in, out;
    gf_border border;
    Filter filter;

    __device__ void operator()() const
    {
        constexpr int REACH = Filter::RADIUS * Filter::CHANNELS;
        constexpr int SAMPLES = CHUNK >> Filter::DEPTH;
        const int samples = out.shape.width * Filter::CHANNELS;
        const int i = (blockIdx.x * WINDOW_THREADS + threadIdx.x) * SAMPLES;
        const int top = out.top + blockIdx.y * Filter::ROWS;
        window_chunks(in, out, border, filter, i << Filter::DEPTH, top, i < samples);

        const int left = i - threadIdx.x % WARP * SAMPLES,
                  right = min(left + WARP * SAMPLES, samples);
        if (left > 0 && right <= samples - REACH)
            return;
        __syncwarp();
#pragma unroll 1
        for (int side = 0; side < 2; side++) {
            const int first = side * (samples - REACH);
            window_edge(in, out, filter, max(first, left), min(first + REACH, right), top);
            __syncwarp(); // in a narrow image the sides overlap
        }
    }
};

// BLOCKS is how many should fit a multiprocessor, which limits the registers of each.
template <int BLOCKS = 1, class Filter>
void launch_window(const gf_call *call, const Filter &filter)
{
    const dim3 grid =
        grid_over(call, gf_row_bytes(call->out.shape), WINDOW_THREADS * CHUNK, Filter::ROWS);
    launch_groupable(call, grid,
                     Window<Filter, BLOCKS>{{}, call->in, call->out, call->step->border, filter});
}

} // namespace gf

#endif
