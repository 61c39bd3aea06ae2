/* A build without nvcc keeps the same function. */
#include "io/gpu/hardware.h"

#ifndef GF_HAVE_CUDA

gf_hardware *gf_nvjpeg_open(int gpu, gf_error *err)
{
    (void)gpu;
    gf_error_set(err, "this is a CPU-only build");
    return NULL;
}

#endif
