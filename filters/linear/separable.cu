// Separable filters of small radius on bytes, in one pass: column sums wait in shared memory.
#define GF_REAL_BITS 32

#include "filters/linear/tile.cuh"

namespace
{

// Without alpha, terms are bytes read as floats and the weights are scaled to suit.
template <int R>
struct Separable {
    float column[2 * R + 1], row[2 * R + 1], offset, amount;
    gf_linear_mode mode;
};

// A row's column sums. Spread like this, neither pass has bank conflicts.
struct SumRow {
    float4 words[4][WARP + 2];

    __device__ float4 &at(int chunk, int word)
    {
        return words[word % 4][chunk + word / 4];
    }
};

template <int C>
__device__ void to_terms(float *terms, uint32_t word, gf_linear_mode mode)
{
#pragma unroll
    for (int i = 0; i < 4; i++) // gf_value_of(), with the byte picked by the same instruction
        terms[i] = __uint_as_float(__byte_perm(word, 0x4B000000, 0x7440 + i)) - 8388608.0f;
#pragma unroll
    for (int i = 0; C % 2 == 0 && i < 4; i += C)
        gf_linear_terms(terms + i, C, mode, GF_U8);
}

template <int C, int R, int READS>
__device__ void sum_columns(SumRow *rows, const Separable<R> &filter, const Words<READS> &words)
{
    float sums[ROWS][4] = {};
#pragma unroll
    for (int k = 0; k < READS; k++) {
        float terms[4];
        if constexpr (C % 2 == 0) {
            to_terms<C>(terms, words.word[k], filter.mode);
        } else {
#pragma unroll
            for (int i = 0; i < 4; i++)
                terms[i] = __uint_as_float(words.byte(4 * k + i));
        }
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float *four = sums[row];
#pragma unroll
            for (int i = 0; i < 4; i++)
                if (k >= row && k <= row + 2 * R)
                    four[i] = fmaf(filter.column[k - row], terms[i], four[i]);
            if (k == row + 2 * R)
                rows[row].at(threadIdx.x / 4, threadIdx.x % 4) = {four[0], four[1], four[2],
                                                                  four[3]};
        }
    }
}

template <int C, int R>
__device__ void sum_across(float (&sums)[CHUNK], SumRow &row, int chunk, const Separable<R> &filter)
{
    constexpr int MARGIN = Tile<C, R>::MARGIN;
    float columns[CHUNK + 2 * MARGIN];
#pragma unroll
    for (int word = 0; word < GF_COUNT(columns) / 4; word++) {
        const float4 four = row.at(chunk, word);
        memcpy(columns + 4 * word, &four, sizeof four);
    }
#pragma unroll
    for (int t = 0; t <= 2 * R; t++)
#pragma unroll
        for (int i = 0; i < CHUNK; i++)
            sums[i] =
                fmaf(filter.row[t], columns[MARGIN + i + (t - R) * C], t ? sums[i] : filter.offset);
}

template <int C, int R>
__device__ Words<4> finish(float (&sums)[CHUNK], const uint8_t *input, const Separable<R> &filter)
{
    constexpr int PIXEL = C % 2 ? 1 : C; // samples that are finished together
    const auto in_mode = [&](gf_linear_mode mode) {
        const Words<4> words = gf_linear_needs_center(mode, C) ? load<4>(input) : Words<4>{};
        return make_words<4>([&](int word) {
            float center[4], *four = sums + 4 * word;
            to_terms<C>(center, words.word[word], mode);
#pragma unroll
            for (int i = 0; i < 4; i += PIXEL)
                gf_linear_finish(four + i, center + i, PIXEL, mode, filter.amount, GF_U8);
            return pack_values(four);
        });
    };
    if (filter.mode == GF_SHARPEN)
        return in_mode(GF_SHARPEN);
    return C % 2 || filter.mode == GF_BLUR ? in_mode(GF_BLUR) : in_mode(GF_CORRELATE);
}

template <int C, int R>
struct SeparableTile : Groupable<THREADS, R <= 6 ? 6 : 4> {
    Tile<C, R> tile;
    Separable<R> filter;

    __device__ void operator()() const
    {
        __shared__ SumRow rows[ROWS];
        sum_columns<C>(rows, filter, tile.read());
        __syncthreads();
        tile.write([&](int row, int chunk, int x) {
            float sums[CHUNK];
            sum_across<C>(sums, rows[row], chunk, filter);
            return finish<C>(sums, rows_below(tile.in.row_0 + x, tile.top() + row, tile.in.stride),
                             filter);
        });
    }
};

template <int C, int R>
void launch_separable(const gf_call *call)
{
    const auto &args = args_of<gf_linear_args>(call);
    const float *weights = static_cast<float *>(call->step->table);
    Separable<R> filter = {{}, {}, float(args.offset), float(args.amount), args.mode};
    center_weights(filter.column, weights, args.column_taps, C % 2 ? LIFT : 1);
    center_weights(filter.row, weights + args.column_taps, args.grid_width,
                   C % 2 ? 1 / SUM_SCALE : 1);
    launch_groupable(call, Tile<C, R>::grid(call),
                     SeparableTile<C, R>{{}, Tile<C, R>(call), filter});
}

} // namespace

bool gf::try_separable(const gf_call *call)
{
    return args_of<gf_linear_args>(call).grid_height == 1 &&
           with_tile<2, 3, 6, 9, 15>(
               call, [&](auto channels, auto radius) { launch_separable<channels, radius>(call); });
}
