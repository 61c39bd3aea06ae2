/* A build without nvcc keeps the same functions. */
#include "device/device.h"
#include "device/foreign.h"
#include "device/queue.h"

#ifndef GF_HAVE_CUDA

bool gf_foreign_import(int gpu, void *stream, const gf_view *ours, const gf_view *foreign,
                       gf_error *err)
{
    (void)gpu, (void)stream, (void)ours, (void)foreign;
    return gf_cuda_count(err) > 0;
}

bool gf_foreign_export(int gpu, void *stream, const gf_view *ours, const gf_view *foreign,
                       gf_error *err)
{
    return gf_foreign_import(gpu, stream, ours, foreign, err);
}

gf_queue *gf_cuda_queue_open(int gpu)
{
    (void)gpu;
    return NULL;
}

#endif
