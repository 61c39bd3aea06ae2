// Small windows stay in registers. running.cu and blocks.cu have the others.
#include "filters/box/box.cuh"
#include "filters/columns.cuh"
#include "filters/window.cuh"

namespace
{

using namespace gf;

template <int C, int R>
struct SmallBox : WindowShape<R, C, 8> {
    static constexpr uint32_t AREA = (2 * R + 1) * (2 * R + 1);
    static constexpr bool ALPHA = C % 2 == 0;
    gf_border border;

    // Sums across the window: two to a word, unless weighting by alpha makes them too large.
    using Row = Words<ALPHA ? CHUNK : PAIRS>;

    __device__ Row prepare(const Span<R * C> &span) const
    {
        Row row = {};
#pragma unroll
        for (int k = 0; k < GF_COUNT(row.word); k++) {
#pragma unroll
            for (int dx = -R * C; dx <= R * C; dx += C) {
                if constexpr (ALPHA)
                    row.word[k] +=
                        span.byte(k + dx) * (k % C == C - 1 ? 1 : span.byte((k | (C - 1)) + dx));
                else
                    row.word[k] += span.pair(pair_start(k) + dx);
            }
        }
        return row;
    }

    // The mean is in the top byte.
    __device__ static uint32_t mean(uint32_t sum)
    {
        constexpr uint32_t INVERSE = (1 << 24) / AREA + 1;
        return sum * INVERSE + AREA / 2 * INVERSE;
    }

    __device__ Words<4> combine(const Row (&rows)[2 * R + 1]) const
    {
        Row total = {};
#pragma unroll
        for (int k = 0; k < GF_COUNT(total.word); k++)
#pragma unroll
            for (const Row &row : rows)
                total.word[k] += row.word[k];

        if constexpr (ALPHA) {
#pragma unroll
            for (int i = 0; i < CHUNK; i += C)
                weighted_means<C>(total.word + i, AREA, mean(total.word[i + C - 1]) >> 24);
            return pack<4, GF_U8>([&](int i) { return total.word[i]; });
        } else {
            return make_words<4>([&](int i) {
                const uint32_t even = total.word[2 * i], odd = total.word[2 * i + 1];
                return pack_bytes(mean(even & 0xFFFF), mean(odd & 0xFFFF), mean(even >> 16),
                                  mean(odd >> 16), 3);
            });
        }
    }

    __device__ uint32_t sample(const gf_view &in, int i, int y) const
    {
        const bool weighted = gf_box_weight_index(i, C) >= 0;
        uint32_t sum = 0, weights = 0;
        int columns[2 * R + 1];
#pragma unroll
        for (int k = 0; k <= 2 * R; k++)
            columns[k] = gf_border_index(i / C + k - R, in.shape.width, border);
#pragma unroll
        for (int dy = -R; dy <= R; dy++) {
            const uint8_t *row = gf_border_row(&in, y + dy, border);
#pragma unroll
            for (int x : columns) {
                const bool inside = row && x >= 0;
                const uint32_t weight = !weighted ? 1 : inside ? row[x * C + C - 1] : 0;
                sum += inside ? row[x * C + i % C] * weight : 0;
                weights += weight;
            }
        }
        return !weighted             ? mean(sum) >> 24
               : weights <= AREA / 2 ? 0
                                     : (sum + weights / 2) / weights;
    }
};

// Radius 1, without alpha.
template <int C>
struct SmallBox16 : WindowShape<1, C, 8, GF_U16> {
    gf_border border;

    using Row = Words<CHUNK / 2>;

    __device__ Row prepare(const Span<2 * C> &span) const
    {
        return make_words<CHUNK / 2>(
            [&](int i) { return span.level16(i - C) + span.level16(i) + span.level16(i + C); });
    }

    // Read as a float, a sum is a multiple of the least one, so the product rounds to an integer.
    __device__ static uint32_t mean(uint32_t sum)
    {
        return __float_as_uint(__uint_as_float(sum) * (1.0f / 9));
    }

    __device__ Words<4> combine(const Row (&rows)[3]) const
    {
        return pack<4, GF_U16>(
            [&](int i) { return mean(rows[0].word[i] + rows[1].word[i] + rows[2].word[i]); });
    }

    __device__ uint32_t sample(const gf_view &in, int i, int y) const
    {
        uint32_t sum = 0;
#pragma unroll
        for (int k = 0; k < 9; k++)
            sum += gf_fetch(&in, i / C + k % 3 - 1, y + k / 3 - 1, i % C, border);
        return mean(sum);
    }
};

// With ALPHA, the second source is the pixel's alpha.
template <int R, bool ALPHA>
struct SmallFloatBox : ColumnShape<R, GF_F32, 1 + ALPHA> {
    static constexpr int SIZE = 2 * R + 1;

    struct Row {
        float term[1 + ALPHA][SIZE];
    };

    __device__ static int source(int i, int s, int channels)
    {
        return s ? i | (channels - 1) : i;
    }

    __device__ Row prepare(const Words<SIZE> *lines, bool alpha) const
    {
        Row row;
#pragma unroll
        for (int k = 0; k < SIZE; k++) {
            const float pixel[] = {__uint_as_float(lines[0].word[k]),
                                   __uint_as_float(lines[ALPHA].word[k])};
            row.term[ALPHA][k] = pixel[1];
            row.term[0][k] = ALPHA && !alpha ? gf_box_float_term(pixel, 0, 1) : pixel[0];
        }
        return row;
    }

    __device__ static float sum(const Row *rows, int s)
    {
        float total = 0.0f;
#pragma unroll
        for (int dx = 0; dx < SIZE; dx++) {
            float column = 0.0f;
#pragma unroll
            for (int dy = 0; dy < SIZE; dy++)
                column += rows[dy].term[s][dx];
            total += column;
        }
        return total;
    }

    __device__ uint32_t combine(const Row *rows, int, bool alpha) const
    {
        return float_mean(sum(rows, 0), sum(rows, ALPHA), SIZE * SIZE, ALPHA && !alpha);
    }
};

} // namespace

void gf_box_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_box_args>(call);
    const gf_view &out = call->out;
    const gf_border border = call->step->border;
    const bool alpha = gf_has_alpha(out.shape.layout), small = args.radius == 1 || args.radius == 2;

    if (out.shape.depth == GF_F32 && small) {
        with_constant<1, 2>(args.radius, [&](auto radius) {
            if (alpha)
                launch_columns(call, SmallFloatBox<radius, true>{});
            else
                launch_columns(call, SmallFloatBox<radius, false>{});
        });
    } else if (out.shape.depth == GF_U16 && args.radius == 1 && !alpha) {
        with_constant<1, 3>(gf_channels(out.shape.layout), [&](auto channels) {
            launch_window(call, SmallBox16<channels>{{}, border});
        });
    } else if (out.shape.depth == GF_F32) {
        launch_float_box(call);
    } else if (out.shape.depth == GF_U8 && small) {
        with_channels(out.shape, [&](auto channels) {
            if (args.radius == 1)
                launch_window(call, SmallBox<channels, 1>{{}, border});
            else
                launch_window(call, SmallBox<channels, 2>{{}, border});
        });
    } else {
        launch_running_box(call);
    }
}
