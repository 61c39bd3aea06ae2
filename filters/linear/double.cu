#define GF_REAL_BITS 64

#include "filters/linear/passes.cuh"

void gf_linear_double_cuda(const gf_call *call)
{
    launch_passes<GF_U8, GF_U16>(call);
}
