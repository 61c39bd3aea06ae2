// The float box, summed within blocks as box.h tells: down the columns into scratch, then along.
#include <cuda_pipeline.h>

#include "filters/box/box.cuh"
#include "filters/columns.cuh"

namespace
{

using namespace gf;

// A thread makes four columns of one block: the heads going up, and then the tails going down.
struct Down : Groupable<128> {
    static constexpr int BATCH = 16; // rows whose loads are in flight together
    Bordered in;
    gf_view sums;
    int radius;

    __device__ Words<4> read(int offset, int y) const
    {
        y = in.row(y);
        return y < 0 ? Words<4>{} : load<4>(rows_below(in.row_0 + offset, y, in.stride));
    }

    __device__ void add(float4 &sum, const Words<4> &samples) const
    {
        const auto term = [&](int i) {
            const float pixel[] = {samples.value<GF_F32>(i), in.channels == 2
                                                                 ? samples.value<GF_F32>(i | 1)
                                                                 : samples.value<GF_F32>(3)};
            return gf_box_weight_index(i, in.channels) < 0 ? pixel[0]
                                                           : gf_box_float_term(pixel, 0, 1);
        };
        sum = {sum.x + term(0), sum.y + term(1), sum.z + term(2), sum.w + term(3)};
    }

    __device__ float4 &at(int offset, int y) const
    {
        return *reinterpret_cast<float4 *>(gf_row(&sums, y) + offset);
    }

    __device__ void heads(int offset, int start, gf_rows rows) const
    {
        float4 head = {};
        for (int y = start + 2 * radius; y >= rows.top; y -= BATCH) {
            Words<4> samples[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                samples[k] = read(offset, max(y - k, rows.top) - radius);
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                add(head, samples[k]);
                if (y - k >= rows.top && y - k < rows.bottom)
                    at(offset, y - k) = head;
            }
        }
    }

    __device__ void tails(int offset, int start, gf_rows rows) const
    {
        float4 tail = {};
        for (int y = start + 1; y < rows.bottom; y += BATCH) {
            Words<4> samples[BATCH];
            float4 head[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                samples[k] = read(offset, min(y + k, rows.bottom - 1) + radius);
                head[k] = at(offset, GF_CLAMP(y + k, rows.top, rows.bottom - 1));
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                add(tail, samples[k]);
                if (y + k >= rows.top && y + k < rows.bottom)
                    at(offset, y + k) = {head[k].x + tail.x, head[k].y + tail.y, head[k].z + tail.z,
                                         head[k].w + tail.w};
            }
        }
    }

    __device__ void operator()() const
    {
        const int i = 4 * (blockIdx.x * THREAD_BOUND + threadIdx.x), size = 2 * radius + 1;
        const int start = (sums.top / size + blockIdx.y) * size;
        const gf_rows rows = {max(start, sums.top), min(start + size, sums.bottom)};
        if (i >= in.width * in.channels)
            return;
        heads(4 * i, start, rows);
        tails(4 * i, start, rows);
    }
};

// Adds so many terms to `sum`, and leaves each running total in its term's place.
template <int STEP, int BATCH = 8>
__device__ void accumulate(float *next, int count, float sum = 0)
{
#pragma unroll 1
    for (; count >= BATCH; count -= BATCH, next += BATCH * STEP) {
        float batch[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            batch[k] = next[k * STEP];
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            next[k * STEP] = sum += batch[k];
    }
    if constexpr (BATCH > 1)
        accumulate<STEP, BATCH / 2>(next, count, sum);
}

constexpr int ALONG_THREADS = 256;
#if __CUDA_ARCH__ == 750
constexpr int ALONG_BLOCKS = 4; // Turing's multiprocessor holds only 1,024 threads
#else
constexpr int ALONG_BLOCKS = 5;
#endif

// Whole blocks of one row wait in shared memory, where a thread sums each channel of each.
template <int C>
struct Along : Groupable<ALONG_THREADS> {
    static constexpr int BLOCK_BOUND = C == 4 ? 4 : ALONG_BLOCKS;
    static constexpr int EACH = C == 4 ? 32 : 24, CAPACITY = EACH * ALONG_THREADS;
    static_assert(CAPACITY >= C * (2 * GF_BOX_MAX_RADIUS + 1));
    gf_view sums, out;
    gf_border border;
    gf_box_args args;
    int tile; // in samples

    // The row's samples from `first` on, through the border.
    __device__ void read(float *terms, int first, int count) const
    {
        const float *row = reinterpret_cast<float *>(gf_row(&sums, out.top + blockIdx.y));
        const int start = GF_CLAMP(-first, 0, count);
        const int end = GF_CLAMP(sums.shape.width * C - first, start, count);
        const float *from = row + first + start + threadIdx.x;
#pragma unroll 8
        for (int i = start + threadIdx.x; i < end; i += ALONG_THREADS, from += ALONG_THREADS)
            __pipeline_memcpy_async(terms + i, from, sizeof(float));
        __pipeline_commit();
#pragma unroll 1
        for (int k = threadIdx.x; k < count - (end - start); k += ALONG_THREADS) {
            const int i = k < start ? k : k + end - start;
            terms[i] = gf_box_row_term(row + i % C, first / C + i / C, sums.shape, border);
        }
        __pipeline_wait_prior(0);
        __syncthreads();
    }

    // Heads run back from a block's end. Tails run forward, and the first is empty.
    template <bool HEADS>
    __device__ void add_up(float *terms, int count) const
    {
        const int size = 2 * args.radius + 1;
        for (unsigned chain = threadIdx.x; chain * size < count; chain += ALONG_THREADS) {
            float *block = terms + chain / C * C * size + chain % C;
            if constexpr (HEADS) {
                accumulate<-C>(block + (size - 1) * C, size);
            } else {
                *block = 0;
                accumulate<C>(block + C, size - 1);
            }
        }
        __syncthreads();
    }

    __device__ void operator()() const
    {
        __shared__ float terms[CAPACITY];
        const int first = blockIdx.x * tile, reach = args.radius * C;
        const int wanted = min(tile, out.shape.width * C - first);
        const int count = GF_ROUND_UP(wanted, 2 * reach + C);

        read(terms, first - reach, count);
        add_up<true>(terms, count);
        float heads[EACH];
#pragma unroll
        for (int k = 0; k < EACH; k++)
            heads[k] = terms[k * ALONG_THREADS + threadIdx.x];
        __syncthreads();
        read(terms, first + reach, count);
        add_up<false>(terms, count);

        float *to =
            reinterpret_cast<float *>(gf_row(&out, out.top + blockIdx.y)) + first + threadIdx.x;
        const int alpha = gf_box_weight_index(threadIdx.x, C), left = wanted - threadIdx.x;
        const float area = args.area;
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            const int i = k * ALONG_THREADS;
            if (k % 4 == 0 && i >= wanted)
                break;
            const float sum = heads[k] + terms[i + threadIdx.x];
            const float alpha_sum = C % 2 ? 0 : __shfl_sync(~0u, sum, alpha % WARP);
            if (i < left)
                gf_store(to, i, GF_F32, float_mean(sum, alpha_sum, area, alpha >= 0));
        }
    }
};

} // namespace

void gf::launch_float_box(const gf_call *call)
{
    const auto &args = args_of<gf_box_args>(call);
    const gf_view &out = call->out;
    const gf_view sums = {out.shape, out.top, out.bottom, static_cast<uint8_t *>(call->scratch),
                          ptrdiff_t(GF_ROUND_UP(gf_row_bytes(out.shape), GF_GPU_ALIGN))};
    const int size = 2 * args.radius + 1, samples = gf_row_samples(out.shape);
    const dim3 columns(GF_DIV_UP(samples, 4 * Down::THREAD_BOUND),
                       GF_DIV_UP(out.bottom, size) - out.top / size);
    launch_groupable(call, columns, Down{{}, Bordered(call), sums, args.radius});

    with_channels(out.shape, [&](auto channels) {
        const int block = size * channels, blocks = GF_DIV_UP(samples, block);
        const int tiles = GF_DIV_UP(blocks, Along<channels>::CAPACITY / block);
        const int tile = GF_DIV_UP(blocks, tiles) * block;
        launch_groupable(call, grid_over(call, samples, tile),
                         Along<channels>{{}, sums, out, call->step->border, args, tile});
    });
}
