// A thread parses a subsequence. Its lookups fall anywhere, so the tables are in shared memory.
#include "device/launch.cuh"
#include "io/jpeg/gpu/sync.h"

namespace
{

constexpr int THREADS = 128;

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
        for (int i = threadIdx.x; i < int(sizeof near / sizeof(uint4)); i += THREADS)
            reinterpret_cast<uint4 *>(&near)[i] = reinterpret_cast<const uint4 *>(tables)[i];
        __syncthreads();
        const int index = blockIdx.x * THREADS + threadIdx.x;
        if (index >= args.count)
            return;
        if constexpr (std::is_same_v<In, gf_subsequence>)
            out[index] = gf_sync_subsequence(&near, args.units, data, in[index]);
        else
            gf_parse_codes(&near, args.units, data, in[index], out + in[index].block);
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
