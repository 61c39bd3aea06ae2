#include "device/foreign.h"

#include "core/pixel.h"
#include "core/step.h"
#include "device/foreign.cuh"
#include "device/status.cuh"

namespace
{

// CUDA's pitches are positive, and fit an int.
bool is_pitch(ptrdiff_t stride)
{
    return stride > 0 && stride <= INT32_MAX;
}

__global__ void unify_nans(gf_view image)
{
    for (int y = image.top + blockIdx.x; y < image.bottom; y += gridDim.x) {
        auto *row = reinterpret_cast<float *>(gf_row(&image, y));
        for (int i = threadIdx.x; i < gf_row_samples(image.shape); i += blockDim.x)
            if (isnan(row[i]))
                gf_store_value(row, i, GF_F32, row[i]);
    }
}

// It is queued in half the time of cudaMemcpy2DAsync(), and runs in less. A thread takes 16 bytes.
__global__ void copy_aligned_rows(gf_view to, gf_view from, int row_bytes)
{
    const int x = (blockIdx.x * blockDim.x + threadIdx.x) * sizeof(uint4), y = to.top + blockIdx.y;
    if (x < row_bytes)
        *reinterpret_cast<uint4 *>(gf_row(&to, y) + x) =
            *reinterpret_cast<const uint4 *>(gf_row(&from, y) + x);
}

bool is_aligned(const gf_view *view)
{
    return (reinterpret_cast<uintptr_t>(view->data) | view->stride | gf_row_bytes(view->shape)) %
               sizeof(uint4) ==
           0;
}

// Waits even after a failure, since the caller then frees what the stream may still be using.
bool finish(int gpu, cudaError_t status, cudaStream_t stream, gf_error *err)
{
    const cudaError_t waited = cudaStreamSynchronize(stream);
    return gf::check(gpu, status == cudaSuccess ? waited : status, err);
}

} // namespace

bool gf::reach_foreign(int gpu, const gf_view *foreign, gf_error *err)
{
    cudaPointerAttributes memory;
    if (!check(gpu, cudaSetDevice(gpu), err) ||
        !check(gpu, cudaPointerGetAttributes(&memory, foreign->data), err))
        return false;
    return memory.type == cudaMemoryTypeManaged ||
           (memory.type == cudaMemoryTypeDevice && memory.device == gpu) ||
           gf_fail(err, "its data is not in the memory of cuda:%d", gpu);
}

cudaError_t gf::copy_rows(const gf_view *to, const gf_view *from, cudaStream_t stream)
{
    constexpr size_t MOST_KERNEL_BYTES = 32 << 20, THREADS = 384;
    const size_t bytes = gf_row_bytes(to->shape);
    const int rows = to->bottom - to->top;
    if (bytes * rows <= MOST_KERNEL_BYTES && rows <= GF_GPU_ROWS && is_aligned(to) &&
        is_aligned(from)) {
        const dim3 grid(GF_DIV_UP(bytes, THREADS * sizeof(uint4)), rows);
        copy_aligned_rows<<<grid, THREADS, 0, stream>>>(*to, *from, int(bytes));
        return cudaGetLastError();
    }
    if (is_pitch(to->stride) && is_pitch(from->stride))
        return cudaMemcpy2DAsync(to->data, to->stride, from->data, from->stride, bytes, rows,
                                 cudaMemcpyDefault, stream);
    cudaError_t status = cudaSuccess;
    for (int y = to->top; status == cudaSuccess && y < to->bottom; y++)
        status = cudaMemcpyAsync(gf_row(to, y), gf_row(from, y), bytes, cudaMemcpyDefault, stream);
    return status;
}

cudaError_t gf::import_rows(const gf_view *ours, const gf_view *foreign, cudaStream_t stream)
{
    constexpr int MOST_BLOCKS = 4096, THREADS = 512;
    const cudaError_t status = copy_rows(ours, foreign, stream);
    if (status != cudaSuccess || ours->shape.depth != GF_F32)
        return status;
    unify_nans<<<GF_MIN(ours->bottom - ours->top, MOST_BLOCKS), THREADS, 0, stream>>>(*ours);
    return cudaGetLastError();
}

bool gf_foreign_import(int gpu, void *handle, const gf_view *ours, const gf_view *foreign,
                       gf_error *err)
{
    const auto stream = static_cast<cudaStream_t>(handle);
    return gf::reach_foreign(gpu, foreign, err) &&
           finish(gpu, gf::import_rows(ours, foreign, stream), stream, err);
}

bool gf_foreign_export(int gpu, void *handle, const gf_view *ours, const gf_view *foreign,
                       gf_error *err)
{
    const auto stream = static_cast<cudaStream_t>(handle);
    return gf::reach_foreign(gpu, foreign, err) &&
           finish(gpu, gf::copy_rows(foreign, ours, stream), stream, err);
}
