// Radius 1 and 2 use sorting networks. Beyond, bytes use a sliding histogram for each thread, and
// deeper samples the reference's search.
#include "filters/rank/pairs.cuh"
#include "filters/rank/rank.h"

namespace
{

using namespace gf;

// At 8 bits, a pair of keys.
using keys = uint32_t;

__device__ keys lesser(keys a, keys b, gf_depth depth)
{
    return depth == GF_U8 ? gf::lesser(Pair{a}, Pair{b}).bits : min(a, b);
}

__device__ keys greater(keys a, keys b, gf_depth depth)
{
    return depth == GF_U8 ? gf::greater(Pair{a}, Pair{b}).bits : max(a, b);
}

#define GF_NETWORK __device__ __forceinline__
#include "filters/rank/network.h"

// The median of the keys `at(line, k)`.
template <int SIZE, class At>
__device__ keys by_network(gf_depth depth, At at)
{
    keys v[5][5];
#pragma unroll
    for (int line = 0; line < SIZE; line++) {
        keys sorted[5];
#pragma unroll
        for (int k = 0; k < SIZE; k++)
            sorted[k] = at(line, k);
        gf_sort(sorted, SIZE, depth);
#pragma unroll
        for (int k = 0; k < SIZE; k++)
            v[k][line] = sorted[k];
    }
    return gf_median_of_sorted(v, SIZE, depth);
}

template <int R, gf_depth DEPTH>
__device__ uint32_t small_median(const gf_view &in, int i, int y, gf_border border)
{
    const int channels = gf_channels(in.shape.layout), x = i / channels, c = i % channels;
    const uint8_t *rows[2 * R + 1];
    int columns[2 * R + 1];
#pragma unroll
    for (int k = 0; k <= 2 * R; k++) {
        rows[k] = gf_border_row(&in, y + k - R, border);
        columns[k] = gf_border_index(x + k - R, in.shape.width, border) * channels + c;
    }
    const keys median = by_network<2 * R + 1>(DEPTH, [&](int line, int k) {
        return gf_key_of(rows[k] && columns[line] >= 0 ? gf_load(rows[k], columns[line], DEPTH) : 0,
                         DEPTH);
    });
    return gf_sample_of_key(median, DEPTH);
}

// The compiler shares the sorting of lines among windows. At 3x3 the lines are rows, kept from one
// output row to the next; at 5x5 that takes too many registers, so they are columns.
template <int C, int R>
struct MedianBytes {
    static constexpr int RADIUS = R, CHANNELS = C, ROWS = R == 1 ? 8 : 1;
    gf_border border;

    using Row = Span<R * C>;

    __device__ Row prepare(const Row &span) const
    {
        return span;
    }

    __device__ Words<4> combine(const Row (&rows)[2 * R + 1]) const
    {
        return join_pairs([&](int p) {
            return Pair{by_network<2 * R + 1>(GF_U8, [&](int line, int k) {
                const int dy = R == 1 ? line : k, dx = R == 1 ? k : line;
                return rows[dy].pair(pair_start(p) + (dx - R) * C);
            })};
        });
    }

    __device__ uint32_t sample(const gf_view &in, int i, int y) const
    {
        return small_median<R, GF_U8>(in, i, y, border);
    }
};

struct Job {
    gf_view in, out;
    gf_border border;
    int radius;
};

// Calls `visit` with each sample in one row of the window of pixel `x`, channel `c`.
template <gf_depth DEPTH, class Visit>
__device__ void visit_row(const Job &job, int x, int c, int y, Visit visit)
{
    const uint8_t *row = gf_border_row(&job.in, y, job.border);
    const int width = job.in.shape.width, channels = gf_channels(job.in.shape.layout);
    if (row && x >= job.radius && x + job.radius < width) {
        using Sample = std::conditional_t<DEPTH == GF_U8, uint8_t,
                                          std::conditional_t<DEPTH == GF_U16, uint16_t, uint32_t>>;
        const Sample *from =
            reinterpret_cast<const Sample *>(row) + (x - job.radius) * channels + c;
#pragma unroll 4
        for (int k = 0; k <= 2 * job.radius; k++, from += channels)
            visit(__ldg(from));
        return;
    }
#pragma unroll 1
    for (int dx = -job.radius; dx <= job.radius; dx++) {
        const int source = gf_border_index(x + dx, width, job.border);
        visit(row && source >= 0 ? gf_load(row, source * channels + c, DEPTH) : 0);
    }
}

template <gf_depth DEPTH>
__device__ uint32_t by_search(const Job &job, int i, int y)
{
    const int channels = gf_channels(job.in.shape.layout), size = 2 * job.radius + 1;
    uint32_t median = 0;
    for (uint32_t bit = 1u << ((8 << DEPTH) - 1); bit; bit >>= 1) {
        int below = 0;
        for (int dy = -job.radius; dy <= job.radius; dy++)
            visit_row<DEPTH>(job, i / channels, i % channels, y + dy, [&](uint32_t sample) {
                below += gf_key_of(sample, DEPTH) < (median | bit);
            });
        median |= below <= size * size / 2 ? bit : 0;
    }
    return gf_sample_of_key(median, DEPTH);
}

// R is 0 for any radius.
template <int R, gf_depth DEPTH>
struct DeepSamples {
    Job job;

    __device__ void operator()(int i, int y) const
    {
        if constexpr (R == 0)
            gf_store(gf_row(&job.out, y), i, DEPTH, by_search<DEPTH>(job, i, y));
        else
            gf_store(gf_row(&job.out, y), i, DEPTH,
                     small_median<R, DEPTH>(job.in, i, y, job.border));
    }
};

constexpr int HISTOGRAM_THREADS = 64;

// Huang's method. A thread's histogram slides down `rows` of one column, and its median walks from
// the last one. Counts are packed in words that all lie in the thread's own bank.
template <class Count>
__global__ __launch_bounds__(HISTOGRAM_THREADS) void histogram_kernel(Job job, int rows)
{
    constexpr unsigned PACKED = 4 / sizeof(Count), BITS = 8 * sizeof(Count);
    __shared__ uint32_t words[256 / PACKED][HISTOGRAM_THREADS];
    const int i = blockIdx.x * HISTOGRAM_THREADS + threadIdx.x;
    const int channels = gf_channels(job.in.shape.layout), x = i / channels, c = i % channels;
    if (x >= job.in.shape.width)
        return;
    for (auto &word : words)
        word[threadIdx.x] = 0;

    const int top = job.out.top + blockIdx.y * rows, bottom = min(top + rows, job.out.bottom);
    uint32_t median = 0;
    int spare = (2 * job.radius + 1) * (2 * job.radius + 1) / 2; // how many more may lie below it
    const auto count_of = [&](uint32_t level) -> int {
        return Count(words[level / PACKED][threadIdx.x] >> level % PACKED * BITS);
    };
    // No other thread touches these words, but an atomic need not be waited for.
    const auto count_row = [&](int y, int change) {
        visit_row<GF_U8>(job, x, c, y, [&](uint32_t level) {
            atomicAdd(&words[level / PACKED][threadIdx.x], uint32_t(change)
                                                               << level % PACKED * BITS);
            spare -= level < median ? change : 0;
        });
    };

    for (int y = top - job.radius; y < top + job.radius; y++)
        count_row(y, 1);
    for (int y = top; y < bottom; y++) {
        count_row(y + job.radius, 1);
        while (spare < 0)
            spare += count_of(--median);
        for (int count; (count = count_of(median)) <= spare; median++)
            spare -= count;
        gf_row(&job.out, y)[i] = median;
        count_row(y - job.radius, -1);
    }
}

void bytes(const gf_call *call, const Job &job)
{
    if (job.radius > 2) {
        const int size = 2 * job.radius + 1, rows = GF_CLAMP(4 * size, 64, 256);
        launch(call, size * size < 256 ? histogram_kernel<uint8_t> : histogram_kernel<uint16_t>,
               grid_over(call, gf_row_samples(job.in.shape), HISTOGRAM_THREADS, rows),
               HISTOGRAM_THREADS, job, rows);
        return;
    }
    with_channels(job.in.shape, [&](auto channels) {
        if (job.radius == 1)
            launch_window(call, MedianBytes<channels, 1>{job.border});
        else
            launch_window(call, MedianBytes<channels, 2>{job.border});
    });
}

template <gf_depth DEPTH>
void deep(const gf_call *call, const Job &job)
{
    with_constant<0, 1, 2>(job.radius <= 2 ? job.radius : 0, [&](auto radius) {
        for_each_item(call, gf_row_samples(job.in.shape), DeepSamples<radius, DEPTH>{job});
    });
}

} // namespace

void gf_median_cuda(const gf_call *call)
{
    const Job job = {call->in, call->out, call->step->border, call->step->halo};
    const gf_depth depth = job.in.shape.depth;
    (depth == GF_U8 ? bytes : depth == GF_U16 ? deep<GF_U16> : deep<GF_F32>)(call, job);
}
