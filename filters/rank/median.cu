// Radius 1 and 2 use sorting networks. Beyond, bytes use a sliding histogram for each thread, and
// deeper samples the reference's search.
#include "filters/columns.cuh"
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

// The median of the keys `at(row, column)`. The compiler shares the sorting of rows among windows.
template <class At>
__device__ keys median_of_9(gf_depth depth, At at)
{
    keys v[5][5];
#pragma unroll
    for (int row = 0; row < 3; row++) {
        keys sorted[5] = {at(row, 0), at(row, 1), at(row, 2)};
        gf_sort(sorted, 3, depth);
#pragma unroll
        for (int k = 0; k < 3; k++)
            v[k][row] = sorted[k];
    }
    return gf_median_of_sorted(v, 3, depth);
}

template <int C>
struct MedianBytes : WindowShape<1, C, 8> {
    gf_border border;

    using Row = Span<C>;

    __device__ Row prepare(const Row &span) const
    {
        return span;
    }

    __device__ Words<4> combine(const Row (&rows)[3]) const
    {
        return join_pairs([&](int p) {
            return Pair{median_of_9(GF_U8, [&](int dy, int dx) {
                return rows[dy].pair(pair_start(p) + (dx - 1) * C);
            })};
        });
    }

    __device__ uint32_t sample(const gf_view &in, int i, int y) const
    {
        return median_of_9(
            GF_U8, [&](int dy, int dx) { return gf_key_near(&in, i, y, dx - 1, dy - 1, border); });
    }
};

template <int FIRST, int N>
__device__ auto every_other(const Words<N> &from)
{
    return make_words<(N + 1 - FIRST) / 2>([&](int i) { return from.word[2 * i + FIRST]; });
}

// BY_SUM finds the greater by additions, for bytes, which leaves the busier unit fewer comparisons.
template <gf_depth DEPTH, bool BY_SUM>
__device__ Words<2> in_order(keys a, keys b)
{
    const keys low = lesser(a, b, DEPTH);
    return {low, BY_SUM ? other_than(Pair{low}, Pair{a}, Pair{b}).bits : greater(a, b, DEPTH)};
}

// Batcher's odd-even merge of sorted keys. The compiler drops whatever leads to unused places.
template <gf_depth DEPTH, bool BY_SUM = false, int N>
__device__ __forceinline__ Words<2 * N> merge(const Words<N> &a, const Words<N> &b)
{
    if constexpr (N == 1) {
        return in_order<DEPTH, BY_SUM>(a.word[0], b.word[0]);
    } else {
        const auto even = merge<DEPTH, BY_SUM>(every_other<0>(a), every_other<0>(b));
        const auto odd = merge<DEPTH, BY_SUM>(every_other<1>(a), every_other<1>(b));
        Words<2 * N> all;
        all.word[0] = even.word[0];
#pragma unroll
        for (int i = 1; i < N; i++) {
            const auto two = in_order<DEPTH, BY_SUM>(odd.word[i - 1], even.word[i]);
            all.word[2 * i - 1] = two.word[0];
            all.word[2 * i] = two.word[1];
        }
        all.word[2 * N - 1] = N % 2 ? even.word[N] : odd.word[N - 1 - N % 2];
        return all;
    }
}

template <int R, gf_depth DEPTH>
struct MedianColumns : ColumnShape<R, DEPTH, DEPTH == GF_U8 ? 2 : 1> {
    using Row = Words<2 * R + 1>;

    __device__ Row prepare(const Row *lines, bool) const
    {
        Row row = make_words<2 * R + 1>([&](int k) {
            return DEPTH == GF_U8 ? lines[0].word[k] + 65536 * lines[DEPTH == GF_U8].word[k]
                                  : gf_key_of(lines[0].word[k], DEPTH);
        });
        if constexpr (R == 2)
            gf_sort(row.word, 5, DEPTH);
        return row;
    }

    // Two windows share four rows, and the compiler shares their merging. Only the middle six of
    // those 20 keys can be the median, once the fifth row joins them.
    __device__ static keys median_of_25(const Row *four, const Row &fifth)
    {
        constexpr bool BYTES = DEPTH == GF_U8;
        const auto most = merge<DEPTH>(merge<DEPTH, BYTES>(four[0], four[1]),
                                       merge<DEPTH, BYTES>(four[2], four[3]));
        keys median = most.word[12];
#pragma unroll
        for (int k = 0; k < 5; k++)
            median = lesser(median, greater(most.word[11 - k], fifth.word[k], DEPTH), DEPTH);
        return median;
    }

    __device__ uint32_t combine(const Row *rows, int k, bool) const
    {
        keys median;
        if constexpr (R == 1)
            median = median_of_9(DEPTH, [&](int dy, int dx) { return rows[dy].word[dx]; });
        else
            median = k % 2 ? median_of_25(rows, rows[4]) : median_of_25(rows + 1, rows[0]);
        return DEPTH == GF_U8 ? __byte_perm(median, 0, 0x4420) : gf_sample_of_key(median, DEPTH);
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
        const auto *from =
            reinterpret_cast<const Sample<DEPTH> *>(row) + (x - job.radius) * channels + c;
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

template <gf_depth DEPTH>
struct Search {
    Job job;

    __device__ void operator()(int i, int y) const
    {
        gf_store(gf_row(&job.out, y), i, DEPTH, by_search<DEPTH>(job, i, y));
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
    if (job.radius == 2)
        return launch_columns(call, MedianColumns<2, GF_U8>{});
    with_channels(job.in.shape, [&](auto channels) {
        launch_window(call, MedianBytes<channels>{{}, job.border});
    });
}

template <gf_depth DEPTH>
void deep(const gf_call *call, const Job &job)
{
    if (job.radius == 1)
        launch_columns(call, MedianColumns<1, DEPTH>{});
    else if (job.radius == 2)
        launch_columns(call, MedianColumns<2, DEPTH>{});
    else
        for_each_item(call, gf_row_samples(job.in.shape), Search<DEPTH>{job});
}

} // namespace

void gf_median_cuda(const gf_call *call)
{
    const Job job = {call->in, call->out, call->step->border, call->step->halo};
    const gf_depth depth = job.in.shape.depth;
    (depth == GF_U8 ? bytes : depth == GF_U16 ? deep<GF_U16> : deep<GF_F32>)(call, job);
}
