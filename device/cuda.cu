// An NVIDIA GPU as a device, through the CUDA runtime.
#include <stdio.h>
#include <unistd.h>

#include "core/memory.h"
#include "device/device.h"
#include "device/launch_group.cuh"
#include "device/status.cuh"

namespace
{

struct CudaDevice {
    gf_device device;
    int index;
};

// Work is timed in phases: runs of uploads, of kernels or of downloads, with an event between.
using Phase = double gf_times::*;
constexpr int MAX_PHASES = 4;

struct CudaStream {
    const CudaDevice *gpu;
    cudaStream_t handle;
    cudaEvent_t marks[MAX_PHASES + 1];
    Phase phases[MAX_PHASES];
    int phase_count;
};

bool check(const CudaDevice *gpu, cudaError_t status, gf_error *err)
{
    return gf::check(gpu->index, status, err);
}

// The current device belongs to the thread, and any thread may call.
bool select(const CudaDevice *gpu, gf_error *err)
{
    return check(gpu, cudaSetDevice(gpu->index), err);
}

bool enter_phase(CudaStream *stream, Phase phase, gf_error *err)
{
    if (!select(stream->gpu, err))
        return false;
    const int count = stream->phase_count;
    if (count == MAX_PHASES || (count > 0 && stream->phases[count - 1] == phase))
        return true;
    stream->phases[stream->phase_count++] = phase;
    return check(stream->gpu, cudaEventRecord(stream->marks[count], stream->handle), err);
}

void cuda_close(gf_device *device)
{
    free(device);
}

void *cuda_alloc(gf_device *device, gf_place place, size_t size, gf_error *err)
{
    const auto *gpu = reinterpret_cast<CudaDevice *>(device);
    uint8_t *block = nullptr;
    if (!select(gpu, err))
        return nullptr;
    if (place == GF_STAGING)
        return check(gpu, cudaMallocHost(&block, GF_MAX(size, 1)), err) ? block : nullptr;
    if (!check(gpu, cudaMalloc(&block, size + 2 * GF_GPU_SLACK), err))
        return nullptr;
    return block + GF_GPU_SLACK;
}

void cuda_release(gf_device *, gf_place place, void *block)
{
    if (block && place == GF_STAGING)
        cudaFreeHost(block);
    else if (block)
        cudaFree(static_cast<uint8_t *>(block) - GF_GPU_SLACK);
}

void cuda_close_stream(gf_stream *opaque)
{
    auto *stream = reinterpret_cast<CudaStream *>(opaque);
    if (stream->handle) {
        cudaStreamSynchronize(stream->handle); // after a failure, copies may still be under way
        cudaStreamDestroy(stream->handle);
    }
    for (cudaEvent_t mark : stream->marks)
        if (mark)
            cudaEventDestroy(mark);
    free(stream);
}

gf_stream *cuda_open_stream(gf_device *device, gf_error *err)
{
    auto *stream = static_cast<CudaStream *>(gf_alloc_zero(sizeof(CudaStream), err));
    if (!stream)
        return nullptr;
    const CudaDevice *gpu = stream->gpu = reinterpret_cast<CudaDevice *>(device);
    bool ok = select(gpu, err) &&
              check(gpu, cudaStreamCreateWithFlags(&stream->handle, cudaStreamNonBlocking), err);
    for (cudaEvent_t &mark : stream->marks)
        ok = ok && check(gpu, cudaEventCreate(&mark), err);
    if (ok)
        return reinterpret_cast<gf_stream *>(stream);
    cuda_close_stream(reinterpret_cast<gf_stream *>(stream));
    return nullptr;
}

template <cudaMemcpyKind KIND>
bool cuda_copy(gf_stream *opaque, const gf_view *to, const gf_view *from, gf_error *err)
{
    auto *stream = reinterpret_cast<CudaStream *>(opaque);
    const int top = GF_MAX(to->top, from->top), rows = GF_MIN(to->bottom, from->bottom) - top;
    const size_t bytes = gf_row_bytes(to->shape);
    if (rows <= 0)
        return true;
    const Phase phase = KIND == cudaMemcpyHostToDevice ? &gf_times::upload : &gf_times::download;
    if (!enter_phase(stream, phase, err))
        return false;
    return check(stream->gpu,
                 cudaMemcpy2DAsync(gf_row(to, top), to->stride, gf_row(from, top), from->stride,
                                   bytes, rows, KIND, stream->handle),
                 err);
}

bool cuda_run_group(gf_stream *opaque, const gf_call *calls, int count, gf_error *err)
{
    auto *stream = reinterpret_cast<CudaStream *>(opaque);
    if (!enter_phase(stream, &gf_times::kernels, err))
        return false;
    gf::launch_calls(calls, count, stream->handle);
    return check(stream->gpu, cudaGetLastError(), err);
}

bool cuda_run(gf_stream *stream, const gf_call *call, gf_error *err)
{
    return cuda_run_group(stream, call, 1, err);
}

bool cuda_wait(gf_stream *opaque, gf_times *times, gf_error *err)
{
    auto *stream = reinterpret_cast<CudaStream *>(opaque);
    const CudaDevice *gpu = stream->gpu;
    const int count = stream->phase_count;
    stream->phase_count = 0;
    if (!select(gpu, err) ||
        !check(gpu, cudaEventRecord(stream->marks[count], stream->handle), err) ||
        !check(gpu, cudaStreamSynchronize(stream->handle), err))
        return false;
    for (int i = 0; i < count; i++) {
        float ms;
        if (!check(gpu, cudaEventElapsedTime(&ms, stream->marks[i], stream->marks[i + 1]), err))
            return false;
        times->*stream->phases[i] += ms / 1000;
    }
    return true;
}

void *cuda_prepare(gf_device *device, const gf_step *step)
{
    gf_error err;
    const bool selected = select(reinterpret_cast<CudaDevice *>(device), &err);
    return selected ? step->kernels->prepare(step) : nullptr;
}

const gf_backend cuda_backend = {
    cuda_close,
    cuda_alloc,
    cuda_release,
    cuda_open_stream,
    cuda_close_stream,
    cuda_copy<cudaMemcpyHostToDevice>,
    cuda_copy<cudaMemcpyDeviceToHost>,
    cuda_run,
    cuda_wait,
    cuda_prepare,
    cuda_run_group,
};

// Never launched: asking about it shows whether this build has code that the GPU can run.
__global__ void probe()
{
}

bool start(CudaDevice *gpu, gf_error *err)
{
    const int count = gf_cuda_count(err);
    if (count == 0)
        return gf_fail_in(err, "%s", gpu->device.name);
    if (gpu->index >= count)
        return gf_fail(err, "%s: no such GPU; the last is cuda:%d", gpu->device.name, count - 1);

    cudaDeviceProp properties;
    cudaFuncAttributes attributes;
    if (!select(gpu, err) || !check(gpu, cudaGetDeviceProperties(&properties, gpu->index), err))
        return false;
    snprintf(gpu->device.model, sizeof gpu->device.model, "%.60s, sm_%d%d, %zu MiB",
             properties.name, properties.major, properties.minor, properties.totalGlobalMem >> 20);
    gpu->device.budget = gf_budget_within(properties.totalGlobalMem);
    return check(gpu, cudaFuncGetAttributes(&attributes, probe), err);
}

} // namespace

bool gf_cuda_present(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && (visible[0] == '\0' || visible[0] == '-'))
        return false;
    return access("/dev/nvidiactl", F_OK) == 0 ||
           access("/dev/dxg", F_OK) == 0; // the latter in WSL
}

int gf_cuda_count(gf_error *err)
{
    int count = 0, driver = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0)
        return count;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        gf_error_set(err, "no NVIDIA driver is installed");
    else
        gf_error_set(err, "%s", cudaGetErrorString(status ? status : cudaErrorNoDevice));
    return 0;
}

gf_device *gf_cuda_open(int index, gf_error *err)
{
    auto *gpu = static_cast<CudaDevice *>(gf_alloc_zero(sizeof(CudaDevice), err));
    if (!gpu)
        return nullptr;
    *gpu = {{&cuda_backend, GF_TIER_CUDA, true, {}, {}, 0}, index};
    snprintf(gpu->device.name, sizeof gpu->device.name, "cuda:%d", index);
    if (start(gpu, err))
        return &gpu->device;
    free(gpu);
    return nullptr;
}
