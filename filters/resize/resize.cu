// A block makes a tile. Each warp sums the columns behind one output row into shared memory; then
// each thread sums along all the rows at one output sample. Windows too wide for a tile take the
// same two stages as two kernels.
#include "device/launch.cuh"
#include "filters/resize/resize.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int ROWS = 8, THREADS = ROWS * WARP, TILE = GF_RESIZE_GPU_TILE;

// A lane sums this many quads of samples, a warp's width apart.
constexpr int QUADS = TILE / (4 * WARP);

struct Job {
    gf_view in, out;
    gf_resize_args args;
    const void *table;
};

template <gf_depth DEPTH, int C>
__device__ void add_quad(float (&sums)[4], const Words<1 << DEPTH> &quad, float weight)
{
#pragma unroll
    for (int i = 0; i < 4; i++) {
        if constexpr (DEPTH == GF_U8 && C % 2) {
            // (2^23 + level) weight - 2^23 weight is the plain product, rounded once as that is.
            const float raised = __uint_as_float(__byte_perm(quad.word[0], 0x4B000000, 0x7440 + i));
            sums[i] += fmaf(raised, weight, -8388608.0f * weight);
        } else {
            float term = quad.template value<DEPTH>(i);
            if constexpr (C % 2 == 0) {
                const float coverage = gf_coverage(quad.template value<DEPTH>(i | (C - 1)), DEPTH);
                term = i % C == C - 1 ? coverage : gf_covered(term, coverage, DEPTH);
            }
            sums[i] += weight * term;
        }
    }
}

// One warp's column sums for output row `y`: up to TILE of them, from sample `first` to `end`.
template <gf_depth DEPTH, int C>
__device__ void sum_down(float *sums, const Job &job, int y, int first, int end)
{
    const gf_taps *taps = gf_taps_at(job.table, job.args.y, y);
    const int own = 4 * (threadIdx.x % WARP), left = end - first - own;
    const int top = __ldg(&taps->first), bottom = top + __ldg(&taps->count);
    const uint8_t *from = gf_row(&job.in, top) + ((first + own) << DEPTH);
    const float *weight = taps->weight;

    for (int row = top; row < bottom;) {
        const bool fresh = row == top;
        float run[QUADS][4] = {};
#pragma unroll 4
        for (const int stop = min(gf_next_run(row), bottom); row < stop; row++) {
            Words<1 << DEPTH> quads[QUADS] = {};
#pragma unroll
            for (int q = 0; q < QUADS; q++)
                if (4 * WARP * q < left)
                    quads[q] = load<1 << DEPTH>(from + (4 * WARP * q << DEPTH));
            const float w = __ldg(weight++);
#pragma unroll
            for (int q = 0; q < QUADS; q++)
                add_quad<DEPTH, C>(run[q], quads[q], w);
            from += job.in.stride;
        }
#pragma unroll
        for (int q = 0; q < QUADS; q++) {
            float4 &total = reinterpret_cast<float4 *>(sums + own)[WARP * q];
            const float(&r)[4] = run[q];
            if (4 * WARP * q >= left)
                break;
            if (fresh)
                total = {r[0], r[1], r[2], r[3]};
            else
                total = {total.x + r[0], total.y + r[1], total.z + r[2], total.w + r[3]};
        }
    }
}

// Makes sample `i` of N rows from `top`, if it is before `end`. `sums` starts at sample `first` of
// the first row. Whole warps must call this, since a pixel's lanes share its coverage.
template <gf_depth DEPTH, int C, int N>
__device__ void sum_along(const Job &job, const float *sums, int first, int top, int i, int end)
{
    const unsigned at = min(i, end - 1), c = at % C;
    const gf_taps *taps = gf_taps_at(job.table, job.args.x, at / C);
    const int count = __ldg(&taps->count);
    sums += __ldg(&taps->first) * C + int(c) - first;

    const auto sum_run = [&](float(&run)[N], int k) {
#pragma unroll 2
        for (const int stop = min(k + GF_RESIZE_RUN, count); k < stop; k++) {
            const float weight = __ldg(taps->weight + k);
#pragma unroll
            for (int r = 0; r < N; r++)
                run[r] += weight * sums[r * TILE + k * C];
        }
    };
    float total[N] = {};
    sum_run(total, 0);
    for (int k = GF_RESIZE_RUN; k < count; k += GF_RESIZE_RUN) {
        float run[N] = {};
        sum_run(run, k);
#pragma unroll
        for (int r = 0; r < N; r++)
            total[r] += run[r];
    }

    uint8_t *to = gf_row(&job.out, top) + (at << DEPTH);
    const int rows = i < end ? job.out.bottom - top : 0;
#pragma unroll
    for (int r = 0; r < N; r++, to += job.out.stride) {
        float value = total[r];
        if constexpr (C % 2 == 0) {
            const float coverage = __shfl_sync(~0u, value, C - 1, C);
            value =
                c == C - 1 ? value * gf_full_value(DEPTH) : gf_uncovered(value, coverage, DEPTH);
        }
        if (r < rows)
            gf_store_value(to, 0, DEPTH, value);
    }
}

template <gf_depth DEPTH, int C>
struct ResizeTile : Groupable<THREADS> {
    Job job;
    int across;

    __device__ void operator()() const
    {
        __shared__ __align__(16) float sums[ROWS][TILE];
        const int left = blockIdx.x * across, right = min(left + across, job.out.shape.width);
        const int top = job.out.top + blockIdx.y * ROWS, warp = threadIdx.x / WARP;
        const gf_taps *last = gf_taps_at(job.table, job.args.x, right - 1);
        const int first = __ldg(&gf_taps_at(job.table, job.args.x, left)->first) * C & ~3;

        sum_down<DEPTH, C>(sums[warp], job, min(top + warp, job.out.bottom - 1), first,
                           (__ldg(&last->first) + __ldg(&last->count)) * C);
        __syncthreads();
        for (int i = left * C + warp * WARP; i < right * C; i += THREADS)
            sum_along<DEPTH, C, ROWS>(job, sums[0], first, top, i + threadIdx.x % WARP, right * C);
    }
};

template <gf_depth DEPTH, int C>
__global__ __launch_bounds__(THREADS) void down_kernel(Job job, float *sums, size_t pitch)
{
    const int row = blockIdx.y * ROWS + threadIdx.x / WARP, first = blockIdx.x * TILE;
    if (job.out.top + row < job.out.bottom)
        sum_down<DEPTH, C>(sums + row * pitch + first, job, job.out.top + row, first,
                           job.in.shape.width * C);
}

template <gf_depth DEPTH, int C>
__global__ __launch_bounds__(THREADS) void along_kernel(Job job, const float *sums, size_t pitch)
{
    sum_along<DEPTH, C, 1>(job, sums + blockIdx.y * pitch, 0, job.out.top + blockIdx.y,
                           blockIdx.x * THREADS + threadIdx.x, job.out.shape.width * C);
}

// A thread takes a group of pixels from each of several rows.
template <gf_depth DEPTH, int C>
struct Nearest : Groupable<THREADS> {
    Job job;

    __device__ void operator()() const
    {
        constexpr int BYTES = C << DEPTH;
        __shared__ Stage<BYTES> stages[THREADS / WARP];
        const int x = (blockIdx.x * THREADS + threadIdx.x) * GROUP, width = job.out.shape.width;
        int offsets[GROUP];
#pragma unroll
        for (int k = 0; k < GROUP; k++)
            offsets[k] =
                __ldg(&gf_taps_at(job.table, job.args.x, min(x + k, width - 1))->first) * BYTES;

        const int top = job.out.top + blockIdx.y * ROWS;
        for (int y = top; y < min(top + ROWS, job.out.bottom); y++) {
            const uint8_t *row =
                gf_row(&job.in, __ldg(&gf_taps_at(job.table, job.args.y, y)->first));
            const auto words = pack<BYTES, DEPTH>(
                [&](int i) { return gf_nearest_sample(row + offsets[i / C], i % C, C, DEPTH); });
            store_together(gf_row(&job.out, y), x * BYTES, width * BYTES, words,
                           stages[threadIdx.x / WARP]);
        }
    }
};

Job job_of(const gf_call *call)
{
    return {call->in, call->out, args_of<gf_resize_args>(call), call->table};
}

template <gf_depth DEPTH, int C>
void resize(const gf_call *call)
{
    const Job job = job_of(call);
    const int width = job.out.shape.width, samples = gf_row_samples(job.in.shape);
    if (gf_fits_gpu_tile(job.args.x, job.in.shape)) {
        // A tile starts up to 3 samples early, at a whole quad.
        const int across = gf_tile_outputs(job.args.x, (TILE - 3) / C, 2 * TILE);
        return launch_groupable(call, grid_over(call, width, across, ROWS),
                                ResizeTile<DEPTH, C>{{}, job, across});
    }
    float *sums = static_cast<float *>(call->scratch);
    const size_t pitch = GF_ROUND_UP(samples, 4);
    launch(call, down_kernel<DEPTH, C>, grid_over(call, samples, TILE, ROWS), THREADS, job, sums,
           pitch);
    launch(call, along_kernel<DEPTH, C>, grid_over(call, width * C, THREADS), THREADS, job, sums,
           pitch);
}

} // namespace

void gf_resize_cuda(const gf_call *call)
{
    with_depth(call->out.shape, [&](auto depth) {
        with_channels(call->out.shape, [&](auto channels) {
            resize<decltype(depth)::value, decltype(channels)::value>(call);
        });
    });
}

void gf_nearest_cuda(const gf_call *call)
{
    const dim3 grid = grid_over(call, call->out.shape.width, THREADS * GROUP, ROWS);
    with_depth(call->out.shape, [&](auto depth) {
        with_channels(call->out.shape, [&](auto channels) {
            launch_groupable(
                call, grid,
                Nearest<decltype(depth)::value, decltype(channels)::value>{{}, job_of(call)});
        });
    });
}
