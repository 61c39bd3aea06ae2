// Filters of up to 3x3 on bytes, with the window in registers.
#define GF_REAL_BITS 32

#include "filters/linear/bytes.cuh"
#include "filters/window.cuh"

namespace
{

using namespace gf;

template <int C, bool SEPARABLE>
struct Small : WindowShape<1, C, 6> {
    static constexpr int GRID_HEIGHT = SEPARABLE ? 1 : 3;
    static constexpr float SCALE = SEPARABLE ? 1 : SUM_SCALE; // of the grid's sums
    float column[3], grid[3 * GRID_HEIGHT], offset; // lifted, or scaled, as bytes.cuh tells
    gf_border border;

    struct Row {
        float term[CHUNK + 2 * C];
    };

    __device__ Row prepare(const Span<C> &span) const
    {
        Row row;
#pragma unroll
        for (int i = 0; i < CHUNK + 2 * C; i++)
            row.term[i] = __uint_as_float(span.byte(i - C));
        return row;
    }

    // `term(dx, dy)` counts from the window's corner.
    template <class Term>
    __device__ float sum(Term term) const
    {
        float total = offset;
#pragma unroll
        for (int k = 0; k < 3 * GRID_HEIGHT; k++) {
            float under = SEPARABLE ? 0 : term(k % 3, k / 3);
#pragma unroll
            for (int dy = 0; SEPARABLE && dy < 3; dy++)
                under = fmaf(column[dy], term(k, dy), under);
            total = fmaf(grid[k], under, total);
        }
        return total;
    }

    __device__ Words<4> combine(const Row (&rows)[3]) const
    {
        return make_words<4>([&](int word) {
            float sums[4];
#pragma unroll
            for (int k = 0; k < 4; k++) {
                const auto term = [&](int dx, int dy) {
                    return rows[dy].term[4 * word + k + dx * C];
                };
                sums[k] = C % 2 == 0 && k % C == C - 1 ? term(1, 1) * LIFT * (SCALE / SUM_SCALE)
                                                       : sum(term);
            }
            return pack_values(sums, SCALE);
        });
    }

    __device__ uint32_t sample(const gf_view &in, int i, int y) const
    {
        if (C % 2 == 0 && i % C == C - 1)
            return gf_row(&in, y)[i];
        int columns[3];
        const uint8_t *rows[3];
#pragma unroll
        for (int k = 0; k < 3; k++) {
            columns[k] = gf_border_index(i / C + k - 1, in.shape.width, border);
            rows[k] = gf_border_row(&in, y + k - 1, border);
        }
        const float total = sum([&](int dx, int dy) {
            const bool inside = rows[dy] && columns[dx] >= 0;
            return __uint_as_float(inside ? rows[dy][columns[dx] * C + i % C] : 0);
        });
        return gf_sample_of(total * (1 / SCALE), GF_U8);
    }
};

template <int C, bool SEPARABLE>
void launch_small(const gf_call *call, const gf_linear_args &args)
{
    const float *weights = static_cast<float *>(call->step->table);
    Small<C, SEPARABLE> filter = {{}, {}, {}, float(args.offset), call->step->border};
    filter.offset *= filter.SCALE;
    center_weights(filter.column, weights, args.column_taps, LIFT);
    center_weights(filter.grid, weights + args.column_taps, args.grid_width * args.grid_height,
                   SEPARABLE ? 1 / SUM_SCALE : LIFT);
    launch_window(call, filter);
}

} // namespace

bool gf::try_3x3(const gf_call *call)
{
    const auto &args = args_of<gf_linear_args>(call);
    if (call->step->halo != 1 || args.grid_width != 3 || args.mode == GF_SHARPEN ||
        gf_linear_weighted(args.mode, gf_channels(call->out.shape.layout)))
        return false;
    with_channels(call->out.shape, [&](auto channels) {
        if (args.grid_height == 1)
            launch_small<channels, true>(call, args);
        else
            launch_small<channels, false>(call, args);
    });
    return true;
}
