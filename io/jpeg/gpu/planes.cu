// Merges a JPEG's planes.
#include "device/launch.cuh"
#include "io/jpeg/gpu/planes.h"

namespace
{

struct Merge {
    gf_planes planes;
    const uint8_t *data;
    gf_view out;

    __device__ void operator()(int x, int y) const
    {
        gf_merge_pixel(gf_row(&out, y), &planes, data, x, y);
    }
};

} // namespace

void gf_merge_planes_cuda(const gf_call *call)
{
    gf::for_each_item(call, call->out.shape.width,
                      Merge{gf::args_of<gf_planes>(call), call->in.data, call->out});
}
