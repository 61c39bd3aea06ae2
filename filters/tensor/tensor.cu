#include "device/launch.cuh"
#include "filters/tensor/tensor.h"

namespace
{

struct Element {
    gf_view in, out;
    const void *table;
    bool planar;

    __device__ void operator()(int i, int y) const
    {
        gf_store(gf_row(&out, y), i, out.shape.depth, gf_tensor_element(&in, table, planar, i, y));
    }
};

} // namespace

void gf_tensor_cuda(const gf_call *call)
{
    gf::for_each_item(call, gf_row_samples(call->out.shape),
                      Element{call->in, call->out, call->table, gf_makes_planes(call->step)});
}
