#include "device/foreign.h"

#include "core/pixel.h"
#include "device/status.cuh"

namespace
{

using gf::check;

// Selects the GPU, and refuses a pointer that belongs elsewhere.
bool reach(int gpu, const gf_view *foreign, gf_error *err)
{
    cudaPointerAttributes memory;
    if (!check(gpu, cudaSetDevice(gpu), err) ||
        !check(gpu, cudaPointerGetAttributes(&memory, foreign->data), err))
        return false;
    return memory.type == cudaMemoryTypeManaged ||
           (memory.type == cudaMemoryTypeDevice && memory.device == gpu) ||
           gf_fail(err, "its data is not in the memory of cuda:%d", gpu);
}

// CUDA's pitches are positive, and fit an int.
bool is_pitch(ptrdiff_t stride)
{
    return stride > 0 && stride <= INT32_MAX;
}

cudaError_t copy(const gf_view *to, const gf_view *from, cudaStream_t stream)
{
    const size_t bytes = gf_row_bytes(to->shape);
    if (is_pitch(to->stride) && is_pitch(from->stride))
        return cudaMemcpy2DAsync(to->data, to->stride, from->data, from->stride, bytes,
                                 to->shape.height, cudaMemcpyDefault, stream);
    cudaError_t status = cudaSuccess;
    for (int y = 0; status == cudaSuccess && y < to->shape.height; y++)
        status = cudaMemcpyAsync(gf_row(to, y), gf_row(from, y), bytes, cudaMemcpyDefault, stream);
    return status;
}

__global__ void unify_nans(gf_view image)
{
    for (int y = blockIdx.x; y < image.shape.height; y += gridDim.x) {
        auto *row = reinterpret_cast<float *>(gf_row(&image, y));
        for (int i = threadIdx.x; i < gf_row_samples(image.shape); i += blockDim.x)
            if (isnan(row[i]))
                gf_store_value(row, i, GF_F32, row[i]);
    }
}

// Waits even after a failure, since the caller then frees what the stream may still be using.
bool finish(int gpu, cudaError_t status, cudaStream_t stream, gf_error *err)
{
    const cudaError_t waited = cudaStreamSynchronize(stream);
    return check(gpu, status == cudaSuccess ? waited : status, err);
}

} // namespace

bool gf_foreign_import(int gpu, void *handle, const gf_view *ours, const gf_view *foreign,
                       gf_error *err)
{
    constexpr int MOST_BLOCKS = 4096, THREADS = 512;
    const auto stream = static_cast<cudaStream_t>(handle);
    if (!reach(gpu, foreign, err))
        return false;
    cudaError_t status = copy(ours, foreign, stream);
    if (status == cudaSuccess && ours->shape.depth == GF_F32) {
        unify_nans<<<GF_MIN(ours->shape.height, MOST_BLOCKS), THREADS, 0, stream>>>(*ours);
        status = cudaGetLastError();
    }
    return finish(gpu, status, stream, err);
}

bool gf_foreign_export(int gpu, void *handle, const gf_view *ours, const gf_view *foreign,
                       gf_error *err)
{
    const auto stream = static_cast<cudaStream_t>(handle);
    return reach(gpu, foreign, err) && finish(gpu, copy(foreign, ours, stream), stream, err);
}
