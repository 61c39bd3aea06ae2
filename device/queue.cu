#include "device/queue.h"

#include <stdlib.h>

#include "device/foreign.cuh"
#include "device/launch_group.cuh"
#include "device/status.cuh"

namespace
{

// The pool is our own, so that the program's default one keeps its settings.
struct CudaQueue {
    gf_queue queue;
    int gpu;
    cudaMemPool_t pool;
};

const CudaQueue &cuda(const gf_queue *queue)
{
    return *reinterpret_cast<const CudaQueue *>(queue);
}

// For calls whose failure nothing depends on.
bool succeeds(int gpu, cudaError_t status)
{
    gf_error ignored;
    return gf::check(gpu, status, &ignored);
}

bool queue_admit(gf_queue *queue, const gf_view *foreign, gf_error *err)
{
    return gf::reach_foreign(cuda(queue).gpu, foreign, err);
}

void *queue_alloc(gf_queue *queue, void *stream, size_t size, gf_error *err)
{
    void *block;
    const cudaError_t status = cudaMallocFromPoolAsync(
        &block, size + 2 * GF_GPU_SLACK, cuda(queue).pool, static_cast<cudaStream_t>(stream));
    return gf::check(cuda(queue).gpu, status, err) ? static_cast<uint8_t *>(block) + GF_GPU_SLACK
                                                   : nullptr;
}

void queue_release(gf_queue *queue, void *stream, void *block)
{
    succeeds(cuda(queue).gpu, cudaFreeAsync(static_cast<uint8_t *>(block) - GF_GPU_SLACK,
                                            static_cast<cudaStream_t>(stream)));
}

bool queue_copy(gf_queue *queue, void *stream, const gf_view *to, const gf_view *from, bool imports,
                gf_error *err)
{
    const auto copy = imports ? gf::import_rows : gf::copy_rows;
    return gf::check(cuda(queue).gpu, copy(to, from, static_cast<cudaStream_t>(stream)), err);
}

bool queue_run(gf_queue *queue, const gf_call *calls, int count, gf_error *err)
{
    gf::launch_calls(calls, count, static_cast<cudaStream_t>(calls->stream));
    return gf::check(cuda(queue).gpu, cudaGetLastError(), err);
}

void queue_drain(gf_queue *queue)
{
    const int gpu = cuda(queue).gpu;
    if (succeeds(gpu, cudaSetDevice(gpu)))
        succeeds(gpu, cudaDeviceSynchronize());
}

void queue_trim(gf_queue *queue)
{
    succeeds(cuda(queue).gpu, cudaMemPoolTrimTo(cuda(queue).pool, 0));
}

// The driver keeps a pool until its queued frees are done.
void queue_close(gf_queue *queue)
{
    succeeds(cuda(queue).gpu, cudaMemPoolDestroy(cuda(queue).pool));
    free(queue);
}

} // namespace

gf_queue *gf_cuda_queue_open(int gpu)
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = gpu;
    auto *own = static_cast<CudaQueue *>(malloc(sizeof(CudaQueue)));
    if (!own || !succeeds(gpu, cudaMemPoolCreate(&own->pool, &properties))) {
        free(own);
        return nullptr;
    }
    own->gpu = gpu;
    own->queue = {queue_admit, queue_alloc, queue_release, queue_copy,
                  queue_run,   queue_drain, queue_trim,    queue_close};

    // By default a pool gives its memory back at every wait.
    uint64_t kept = UINT64_MAX;
    succeeds(gpu, cudaMemPoolSetAttribute(own->pool, cudaMemPoolAttrReleaseThreshold, &kept));
    return &own->queue;
}
