#define GF_REAL_BITS 32

#include "filters/linear/bytes.cuh"
#include "filters/linear/passes.cuh"

void gf_linear_float_cuda(const gf_call *call)
{
    if (call->out.shape.depth != GF_U8 ||
        !(try_3x3(call) || try_separable(call) || try_dense(call)))
        launch_passes<GF_U8, GF_U16, GF_F32>(call);
}
