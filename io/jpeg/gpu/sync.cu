// A thread parses a subsequence. Each step waits for the one before, and some thread of a warp
// would miss the cache at nearly every one, so the data and the tables are in shared memory.
#include "device/launch.cuh"
#include "io/jpeg/gpu/sync.h"

namespace
{

constexpr int THREADS = 96, CHUNK = sizeof(uint4);
constexpr int MOST_BYTES =
    THREADS * GF_SUBSEQUENCE_BYTES + GF_OVERLAP_BYTES + GF_JPEG_DATA_SLACK + 2 * CHUNK;

__device__ void copy_chunks(void *to, const void *from, int bytes)
{
    for (int i = threadIdx.x; i < GF_DIV_UP(bytes, CHUNK); i += THREADS)
        static_cast<uint4 *>(to)[i] = static_cast<const uint4 *>(from)[i];
}

__device__ uint32_t first_bit(const gf_subsequence &subsequence)
{
    return subsequence.overlap_start;
}

__device__ uint32_t first_bit(const gf_sync_point &point)
{
    return min(point.bit, point.end);
}

template <class In, class Out>
struct Parse : gf::Groupable<THREADS> {
    gf_sync_args args;
    const gf_huffman_tables *tables;
    const uint8_t *data;
    const In *in;
    Out *out;

    __device__ void operator()() const
    {
        __shared__ gf_huffman_tables near;
        __shared__ __align__(CHUNK) uint8_t window[MOST_BYTES];
        const int first = blockIdx.x * THREADS, index = first + threadIdx.x;
        const int start = first_bit(in[first]) / 8 / CHUNK * CHUNK;
        const int end = in[min(first + THREADS, args.count) - 1].end / 8 + GF_JPEG_DATA_SLACK;
        copy_chunks(&near, tables, sizeof near);
        copy_chunks(window, data + start, end - start);
        __syncthreads();
        if (index >= args.count)
            return;
        if constexpr (std::is_same_v<In, gf_subsequence>)
            out[index] = gf_sync_subsequence(&near, args.units, window - start, in[index]);
        else
            gf_parse_codes(&near, args.units, window - start, in[index], out + in[index].block);
    }
};

template <class In, class Out>
void parse(const gf_call *call)
{
    const auto &args = gf::args_of<gf_sync_args>(call);
    gf::launch_groupable(call, GF_DIV_UP(args.count, THREADS),
                         Parse<In, Out>{{},
                                        args,
                                        static_cast<const gf_huffman_tables *>(call->table),
                                        call->with.data,
                                        reinterpret_cast<const In *>(call->in.data),
                                        reinterpret_cast<Out *>(call->out.data)});
}

} // namespace

void gf_huffman_sync_cuda(const gf_call *call)
{
    parse<gf_subsequence, gf_sync_result>(call);
}

void gf_huffman_index_cuda(const gf_call *call)
{
    parse<gf_sync_point, gf_block_start>(call);
}
