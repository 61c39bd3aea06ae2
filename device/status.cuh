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
    return gf_fail(err, "cuda:%d: %s", gpu, cudaGetErrorString(status));
}

} // namespace gf

#endif
