// Each sequence of scans has a warp to itself, since two would never take the same branches.
#include "device/launch.cuh"
#include "io/jpeg/gpu/progressive.h"

namespace
{

struct Clear {
    uint4 *out;

    __device__ void operator()(int i, int) const
    {
        out[i] = {};
    }
};

struct Sequence : gf::Groupable<1> {
    gf_progressive_args args;
    const gf_progressive_scan *scans;
    const gf_jpeg_table *tables;
    const uint8_t *data;
    gf_jpeg_levels *levels;
    bool *flawed;

    __device__ void operator()() const
    {
        if (!gf_decode_sequence(args, scans, blockIdx.x, data, tables, levels))
            *flawed = true;
    }
};

} // namespace

void gf_progressive_cuda(const gf_call *call)
{
    const auto &args = gf::args_of<gf_progressive_args>(call);
    gf::for_each_item(call, int(gf_progressive_bytes(args.units) / sizeof(uint4)),
                      Clear{reinterpret_cast<uint4 *>(call->out.data)});
    gf::launch_groupable(call, GF_JPEG_SEQUENCES,
                         Sequence{{},
                                  args,
                                  reinterpret_cast<const gf_progressive_scan *>(call->in.data),
                                  static_cast<const gf_jpeg_table *>(call->table),
                                  call->with.data,
                                  reinterpret_cast<gf_jpeg_levels *>(call->out.data),
                                  static_cast<bool *>(call->scratch)});
}
