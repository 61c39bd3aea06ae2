// Small windows over samples of any depth, with one kernel for all layouts and borders.
//
// A thread walks down a column and loads its neighbours in each row one by one, which suits filters
// whose samples are large or whose arithmetic outweighs the loads. A filter supplies:
//
//   ColumnShape                     as its base
//   int source(i, s, channels)      the samples whose windows it reads to make sample `i`
//   Row prepare(lines, alpha)       whatever it keeps of one input row, given a line of each source
//   uint32_t combine(rows, k, alpha)   row `k` of the thread's, from 2 RADIUS + 1 prepared rows
//
// `alpha` tells whether sample `i` is one.
#ifndef GF_FILTERS_COLUMNS_CUH
#define GF_FILTERS_COLUMNS_CUH

#include "device/launch.cuh"
#include "filters/words.cuh"

namespace gf
{

template <gf_depth DEPTH>
using Sample = std::conditional_t<DEPTH == GF_U8, uint8_t,
                                  std::conditional_t<DEPTH == GF_U16, uint16_t, uint32_t>>;

static __device__ const uint32_t zero_sample = 0;

// A column of samples seen through the border. Its address in any row takes one instruction.
template <gf_depth DEPTH>
struct Column {
    const uint8_t *row_0;
    int stride;

    template <class T = Sample<DEPTH>>
    __device__ uint32_t at(unsigned y) const
    {
        return __ldg(reinterpret_cast<const T *>(row_0 + uint64_t(y) * unsigned(stride)));
    }

    // A negative `y` means zeros.
    template <class T = Sample<DEPTH>>
    __device__ uint32_t read(int y) const
    {
        return y < 0 ? 0 : at<T>(y);
    }
};

// A call's input, with as much as can be worked out before the launch.
struct Bordered {
    const uint8_t *row_0;
    int stride, width, height, channels;
    gf_border border;

    explicit Bordered(const gf_call *call)
        : row_0(gf_row(&call->in, 0)), stride(call->in.stride), width(call->in.shape.width),
          height(call->in.shape.height), channels(gf_channels(call->in.shape.layout)),
          border(call->step->border)
    {
    }

    __device__ int pixel_of(unsigned sample) const
    {
        return channels == 3 ? sample / 3 : sample >> channels / 2;
    }

    __device__ int row(int y) const
    {
        return gf_border_index(y, height, border);
    }

    template <gf_depth DEPTH>
    __device__ Column<DEPTH> column(int x, int c) const
    {
        x = gf_border_index(x, width, border);
        if (x < 0)
            return {reinterpret_cast<const uint8_t *>(&zero_sample), 0};
        return {row_0 + (unsigned(x * channels + c) << DEPTH), stride};
    }

    // Those of bytes `x` to `x` + 3, which are at most `reach` pixels left of the image.
    __device__ void word_columns(Column<GF_U8> (&columns)[4], int x, int reach) const
    {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const int i = x + k + reach * channels, pixel = pixel_of(i);
            columns[k] = column<GF_U8>(pixel - reach, i - pixel * channels);
        }
    }
};

// A thread makes ROWS rows of two bytes, or of one deeper sample.
template <int RADIUS_, gf_depth DEPTH_, int SOURCES_ = 1>
struct ColumnShape {
    static constexpr int RADIUS = RADIUS_, SIZE = 2 * RADIUS + 1, SOURCES = SOURCES_;
    static constexpr gf_depth DEPTH = DEPTH_;
    static constexpr int SAMPLES = DEPTH == GF_U8 ? 2 : 1, ROWS = DEPTH == GF_U8 ? 20 : 16;
    static constexpr int LOADS = DEPTH == GF_U8 ? 30 : 24; // that are in flight together

    __device__ static int source(int i, int s, int)
    {
        return i + s;
    }
};

template <class Filter>
struct Columns : Groupable<128, Filter::SOURCES == 1 ? 6 : 4> {
    static constexpr int RADIUS = Filter::RADIUS, SIZE = Filter::SIZE, SOURCES = Filter::SOURCES;
    static constexpr int READS = Filter::ROWS + SIZE - 1;
    static constexpr int IN_FLIGHT =
        SIZE * SOURCES == 3 ? READS : Filter::LOADS / (SIZE * SOURCES); // rows
    static constexpr gf_depth DEPTH = Filter::DEPTH;
    Bordered in;
    gf_view out;
    Filter filter;

    __device__ void operator()() const
    {
        const int channels = in.channels;
        const int i = (blockIdx.x * this->THREAD_BOUND + threadIdx.x) * Filter::SAMPLES;
        const int top = out.top + blockIdx.y * Filter::ROWS;
        const bool alpha = channels % 2 == 0 && (~i & (channels - 1)) == 0;

        Column<DEPTH> columns[SOURCES][SIZE];
#pragma unroll
        for (int s = 0; s < SOURCES; s++) {
            const int sample = filter.source(i, s, channels), x = in.pixel_of(sample);
#pragma unroll
            for (int k = 0; k < SIZE; k++)
                columns[s][k] = in.column<DEPTH>(x + k - RADIUS, sample - x * channels);
        }

        // Each lane takes one row through the border. A row of zeros is any row times 0.
        const int wanted = min(top + int(threadIdx.x % WARP), out.bottom + SIZE - 2) - RADIUS;
        const int source = in.row(wanted);
        Words<SIZE> lines[READS][SOURCES];
        const auto read = [&](int k) {
            const uint32_t y = __shfl_sync(~0u, source < 0 ? top : source, k);
            const uint32_t factor = __shfl_sync(~0u, int(source >= 0), k);
#pragma unroll
            for (int s = 0; s < SOURCES; s++)
                lines[k][s] =
                    make_words<SIZE>([&](int dx) { return columns[s][dx].at(y) * factor; });
        };
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++)
            read(k);

        using Result = Sample<DEPTH == GF_U8 ? GF_U16 : DEPTH>;
        uint8_t *to = rows_below(out.data + (i << DEPTH), top - out.top, out.stride);
        const int count = i < in.width * channels ? out.bottom - top : 0;
        typename Filter::Row rows[READS];
#pragma unroll
        for (int k = 0; k < READS; k++) {
            if (k + IN_FLIGHT < READS)
                read(k + IN_FLIGHT);
            rows[k] = filter.prepare(lines[k], alpha);
            if (const int row = k - (SIZE - 1); row >= 0) {
                const uint32_t result = filter.combine(rows + row, row, alpha);
                if (row < count)
                    *reinterpret_cast<Result *>(rows_below(to, row, out.stride)) = result;
            }
        }
    }
};

template <class Filter>
void launch_columns(const gf_call *call, const Filter &filter)
{
    using Kernel = Columns<Filter>;
    const dim3 grid = grid_over(call, gf_row_samples(call->out.shape),
                                Kernel::THREAD_BOUND * Filter::SAMPLES, Filter::ROWS);
    launch_groupable(call, grid, Kernel{{}, Bordered(call), call->out, filter});
}

} // namespace gf

#endif
