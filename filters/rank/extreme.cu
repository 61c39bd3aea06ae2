// Small windows of bytes stay in registers, and larger ones in shared memory. Others go down the
// columns into scratch and then along the rows, by the methods of extreme_cpu.c.
#include "filters/rank/extreme_tile.cuh"
#include "filters/rank/rank.h"

namespace
{

using namespace gf;

template <int C, int R, bool GREATEST>
struct ExtremeBytes : WindowShape<R, C, 8> {
    gf_border border;

    struct Row {
        Pair pair[PAIRS];
    };

    // Of `at(0)` to `at(2 R)`.
    template <class At>
    __device__ static Pair extreme(At at)
    {
        Pair result = at(0);
#pragma unroll
        for (int k = 1; k <= 2 * R; k++)
            result = GREATEST ? greater(result, at(k)) : lesser(result, at(k));
        return result;
    }

    __device__ Row prepare(const Span<R * C> &span) const
    {
        Row row;
#pragma unroll
        for (int p = 0; p < PAIRS; p++)
            row.pair[p] =
                extreme([&](int k) { return Pair{span.pair(pair_start(p) + (k - R) * C)}; });
        return row;
    }

    __device__ Words<4> combine(const Row (&rows)[2 * R + 1]) const
    {
        return join_pairs([&](int p) { return extreme([&](int k) { return rows[k].pair[p]; }); });
    }

    __device__ uint32_t sample(const gf_view &in, int i, int y) const
    {
        uint32_t key = gf_row(&in, y)[i];
#pragma unroll 1
        for (int dy = -R; dy <= R; dy++)
            for (int dx = -R; dx <= R; dx++)
                key = gf_extreme_key(key, gf_key_near(&in, i, y, dx, dy, border), GREATEST);
        return key;
    }
};

constexpr int THREADS = 128;
using Chunk = Words<CHUNK / 4>;

template <gf_depth DEPTH, bool GREATEST>
__device__ Chunk extreme(const Chunk &first, const Chunk &second)
{
    return make_words<4>([&](int i) {
        const uint32_t a = first.word[i], b = second.word[i];
        if constexpr (DEPTH == GF_U8)
            return GREATEST ? __vmaxu4(a, b) : __vminu4(a, b);
        else if constexpr (DEPTH == GF_U16)
            return GREATEST ? __vmaxu2(a, b) : __vminu2(a, b);
        else
            return gf_sample_of_key(
                gf_extreme_key(gf_key_of(a, DEPTH), gf_key_of(b, DEPTH), GREATEST), DEPTH);
    });
}

// A thread makes a chunk of each of `rows` rows, which are at most a window's height.
template <gf_depth DEPTH, bool GREATEST>
__global__ __launch_bounds__(THREADS) void down_kernel(gf_view in, gf_view out, gf_border border,
                                                       int radius, int rows)
{
    const int x = (blockIdx.x * THREADS + threadIdx.x) * CHUNK;
    const int top = out.top + blockIdx.y * rows, bottom = min(top + rows, out.bottom);
    if (x >= gf_row_bytes(in.shape))
        return;
    const auto input = [&](int y) {
        const uint8_t *row = gf_border_row(&in, y, border);
        return row ? load<4>(row + x) : Chunk{};
    };

    Chunk prefix = input(top + radius), suffix = prefix;
#pragma unroll 2
    for (int y = top + 2 * radius; y >= top; y--) {
        suffix = extreme<DEPTH, GREATEST>(suffix, input(y - radius));
        if (y < bottom)
            store(gf_row(&out, y) + x, 0, CHUNK, suffix);
    }
#pragma unroll 2
    for (int y = top + 1; y < bottom; y++) {
        const uint4 kept = *reinterpret_cast<uint4 *>(gf_row(&out, y) + x);
        prefix = extreme<DEPTH, GREATEST>(prefix, input(y + radius));
        store(gf_row(&out, y) + x, 0, CHUNK,
              extreme<DEPTH, GREATEST>(prefix, {kept.x, kept.y, kept.z, kept.w}));
    }
}

// Fills the borders of each row, a byte at a time.
struct Pad {
    gf_view rows;
    gf_border border;
    int radius;

    __device__ void operator()(int i, int y) const
    {
        const int bytes = gf_pixel_bytes(rows.shape), k = i / bytes;
        const int x = k - radius + (k < radius ? 0 : rows.shape.width);
        const int source = gf_border_index(x, rows.shape.width, border);
        uint8_t *row = gf_row(&rows, y) + i % bytes;
        row[x * bytes] = source < 0 ? 0 : row[source * bytes];
    }
};

// The extreme of the chunks that lie 0, `span`, 2 `span` and so on up to `last` bytes further.
template <gf_depth DEPTH, bool GREATEST>
struct Along {
    gf_view in, out;
    int span, last;

    __device__ void operator()(int i, int y) const
    {
        const uint8_t *from = gf_row(&in, y) + i * CHUNK;
        Chunk result = load_unaligned<4>(from + last);
#pragma unroll 2
        for (int offset = 0; offset < last; offset += span)
            result = extreme<DEPTH, GREATEST>(result, load_unaligned<4>(from + offset));
        store(gf_row(&out, y) + i * CHUNK, 0, CHUNK, result);
    }
};

template <gf_depth DEPTH, bool GREATEST>
void any_window(const gf_call *call)
{
    constexpr int MOST_ROWS = 64, MOST_PARTS = 7;
    const gf_step *step = call->step;
    const int radius = step->halo, size = 2 * radius + 1, rows = GF_MIN(size, MOST_ROWS);
    const int bytes = gf_pixel_bytes(step->in), width = step->in.width;
    const ptrdiff_t pitch = gf_rank_pitch(step);
    uint8_t *const scratch = static_cast<uint8_t *>(call->scratch);
    uint8_t *const halves[] = {scratch, scratch + pitch * (call->out.bottom - call->out.top)};
    const auto in_scratch = [&](uint8_t *data) {
        return gf_view{step->out, call->out.top, call->out.bottom, data, pitch};
    };

    gf_view from = in_scratch(halves[0] + gf_rank_margin(step));
    launch(call, down_kernel<DEPTH, GREATEST>,
           grid_over(call, width * bytes, THREADS * CHUNK, rows), THREADS, call->in, from,
           step->border, radius, rows);
    if (radius > 0)
        for_each_item(call, 2 * radius * bytes, Pad{from, step->border, radius});

    from.data -= radius * bytes;
    for (int span = 1, pass = 1; span < size || pass == 1; pass++) {
        const int next = GF_MIN(MOST_PARTS * span, size);
        const gf_view to = next == size ? call->out : in_scratch(halves[pass % 2]);
        for_each_item(call, GF_DIV_UP((width + size - next) * bytes, CHUNK),
                      Along<DEPTH, GREATEST>{from, to, span * bytes, (next - span) * bytes});
        from = to;
        span = next;
    }
}

template <bool GREATEST>
void run(const gf_call *call)
{
    const gf_step *step = call->step;
    if (step->in.depth != GF_U8 || step->halo == 0 ||
        step->halo > ExtremeTile<GREATEST>::MAX_RADIUS)
        return with_depth(step->in, [&](auto depth) { any_window<depth, GREATEST>(call); });
    if (step->halo > 2)
        return ExtremeTile<GREATEST>::launch(call);
    with_channels(step->in, [&](auto channels) {
        if (step->halo == 1)
            launch_window(call, ExtremeBytes<channels, 1, GREATEST>{{}, step->border});
        else
            launch_window(call, ExtremeBytes<channels, 2, GREATEST>{{}, step->border});
    });
}

} // namespace

void gf_extreme_cuda(const gf_call *call)
{
    (args_of<gf_extreme_args>(call).greatest ? run<true> : run<false>)(call);
}
