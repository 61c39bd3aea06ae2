/* A build without nvcc keeps the same functions. */
#include "device/device.h"

#ifndef GF_HAVE_CUDA

#ifndef GF_WHY_NO_CUDA
#define GF_WHY_NO_CUDA "it was made without nvcc"
#endif

bool gf_cuda_present(void)
{
    return false;
}

int gf_cuda_count(gf_error *err)
{
    gf_error_set(err, "this is a CPU-only build, because " GF_WHY_NO_CUDA);
    return 0;
}

gf_device *gf_cuda_open(int index, gf_error *err)
{
    gf_cuda_count(err);
    gf_error_prefix(err, "cuda:%d", index);
    return NULL;
}

#endif
