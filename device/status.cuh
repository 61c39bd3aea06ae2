// Turns the CUDA runtime's statuses into errors.
#ifndef GF_DEVICE_STATUS_CUH
#define GF_DEVICE_STATUS_CUH

#include <cuda_runtime.h>

#include "core/error.h"

namespace gf
{

inline bool check(int gpu, cudaError_t status, gf_error *err)
{
    if (status == cudaSuccess)
        return true;
    cudaGetLastError(); // or a later launch would be blamed
    gf_error_set(err, "cuda:%d: %s", gpu, cudaGetErrorString(status));
    err->source = status == cudaErrorMemoryAllocation ? GF_FROM_MEMORY : GF_FROM_DEVICE;
    return false;
}

} // namespace gf

#endif
