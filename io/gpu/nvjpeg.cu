// The JPEG engines of NVIDIA's GPUs. nvJPEG is a large library that few jobs need, so it is loaded
// on demand. Only its hardware decoder is used: the others are not exact.
#include <dlfcn.h>
#include <stdio.h>

#include <cuda_runtime.h>

#include "core/memory.h"
#include "io/gpu/hardware.h"

namespace
{

// The part of nvjpeg.h that is used. Each function returns 0 on success.
enum { BACKEND_HARDWARE = 3, OUTPUT_YUV = 1, CSS_444 = 0, ARCH_MISMATCH = 7 };

struct Image {
    uint8_t *channel[4];
    size_t pitch[4];
};

struct Api {
    int (*CreateEx)(int backend, void *allocator, void *pinned, unsigned flags, void **handle);
    int (*GetHardwareDecoderInfo)(void *handle, unsigned *engines, unsigned *cores_each);
    int (*JpegStateCreate)(void *handle, void **state);
    int (*JpegStreamCreate)(void *handle, void **header);
    int (*JpegStreamParseHeader)(void *handle, const uint8_t *file, size_t size, void *header);
    int (*DecodeBatchedSupported)(void *handle, void *header, int *refused);
    int (*DecodeBatchedInitialize)(void *handle, void *state, int count, int threads, int format);
    int (*DecodeBatchedPreAllocate)(void *handle, void *state, int count, int width, int height,
                                    int sampling, int format);
    int (*DecodeBatched)(void *handle, void *state, const uint8_t *const *files,
                         const size_t *sizes, Image *images, cudaStream_t stream);
    int (*JpegStreamDestroy)(void *header);
    int (*JpegStateDestroy)(void *state);
    int (*Destroy)(void *handle);
};

// One state serves all the engines: every state would start its rounds at the first.
struct Nvjpeg : gf_hardware {
    int gpu;
    void *library;
    Api api;
    void *handle, *state, *header;
    cudaStream_t streams[GF_ENGINE_LANES];
    cudaEvent_t ends[GF_ENGINE_LANES];
};

bool check(cudaError_t status, gf_error *err)
{
    cudaGetLastError(); // or a later launch would be blamed
    return status == cudaSuccess || gf_fail(err, "%s", cudaGetErrorString(status));
}

bool check(int status, gf_error *err)
{
    cudaGetLastError();
    return status == 0 || (status == ARCH_MISMATCH ? gf_fail(err, "this GPU has none")
                                                   : gf_fail(err, "nvJPEG error %d", status));
}

bool load(Nvjpeg *n, gf_error *err)
{
    char name[32];
    snprintf(name, sizeof name, "libnvjpeg.so.%d", CUDART_VERSION / 1000);
    n->library = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
#define FIND(function)                                                                             \
    (n->api.function =                                                                             \
         reinterpret_cast<decltype(Api::function)>(dlsym(n->library, "nvjpeg" #function)))
    return (n->library && FIND(CreateEx) && FIND(GetHardwareDecoderInfo) && FIND(JpegStateCreate) &&
            FIND(JpegStreamCreate) && FIND(JpegStreamParseHeader) && FIND(DecodeBatchedSupported) &&
            FIND(DecodeBatchedInitialize) && FIND(DecodeBatchedPreAllocate) &&
            FIND(DecodeBatched) && FIND(JpegStreamDestroy) && FIND(JpegStateDestroy) &&
            FIND(Destroy)) ||
           gf_fail(err, "%s was not found", name);
#undef FIND
}

bool start(Nvjpeg *n, gf_error *err)
{
    const Api &api = n->api;
    unsigned engines = 0, cores = 0;
    if (!check(cudaSetDevice(n->gpu), err) ||
        !check(api.CreateEx(BACKEND_HARDWARE, nullptr, nullptr, 0, &n->handle), err) ||
        !check(api.GetHardwareDecoderInfo(n->handle, &engines, &cores), err))
        return false;
    n->engines = GF_CLAMP(int(engines * cores), 1, GF_MAX_ENGINES);
    for (int lane = 0; lane < GF_ENGINE_LANES; lane++)
        if (!check(cudaStreamCreateWithFlags(&n->streams[lane], cudaStreamNonBlocking), err) ||
            !check(cudaEventCreateWithFlags(&n->ends[lane],
                                            cudaEventBlockingSync | cudaEventDisableTiming),
                   err))
            return false;
    // However little is allocated ahead, it makes nvJPEG keep its buffers. Otherwise it frees them
    // whenever the size changes, and that lets only one engine work at a time.
    return check(api.JpegStreamCreate(n->handle, &n->header), err) &&
           check(api.JpegStateCreate(n->handle, &n->state), err) &&
           check(api.DecodeBatchedInitialize(n->handle, n->state, n->engines, 1, OUTPUT_YUV),
                 err) &&
           check(api.DecodeBatchedPreAllocate(n->handle, n->state, 1, 1, 1, CSS_444, OUTPUT_YUV),
                 err);
}

bool refuses(const Nvjpeg *n, const gf_order *order)
{
    int refused = true;
    return n->api.JpegStreamParseHeader(n->handle, order->file, order->size, n->header) != 0 ||
           n->api.DecodeBatchedSupported(n->handle, n->header, &refused) != 0 || refused;
}

bool submit(gf_hardware *hardware, int lane, gf_order *const *orders, int count, gf_error *err)
{
    const auto *n = static_cast<Nvjpeg *>(hardware);
    if (!check(cudaSetDevice(n->gpu), err))
        return false;
    const uint8_t *files[GF_MAX_ENGINES];
    size_t sizes[GF_MAX_ENGINES];
    Image images[GF_MAX_ENGINES] = {};
    int taken = 0;
    for (int i = 0; i < count; i++) {
        gf_order *order = orders[i];
        if ((order->refused = refuses(n, order)))
            continue;
        for (int c = 0; c < order->planes.count; c++) {
            images[taken].channel[c] = order->out + order->planes.of[c].offset;
            images[taken].pitch[c] = order->planes.of[c].stride;
        }
        files[taken] = order->file;
        sizes[taken++] = order->size;
    }
    return taken == 0 ||
           (check(n->api.DecodeBatchedInitialize(n->handle, n->state, taken, 1, OUTPUT_YUV), err) &&
            check(n->api.DecodeBatched(n->handle, n->state, files, sizes, images, n->streams[lane]),
                  err));
}

// The thread sleeps, since a round takes milliseconds.
bool wait(gf_hardware *hardware, int lane, gf_error *err)
{
    const auto *n = static_cast<Nvjpeg *>(hardware);
    return check(cudaEventRecord(n->ends[lane], n->streams[lane]), err) &&
           check(cudaEventSynchronize(n->ends[lane]), err);
}

void shut(gf_hardware *hardware)
{
    auto *n = static_cast<Nvjpeg *>(hardware);
    if (n->handle) {
        cudaSetDevice(n->gpu);
        if (n->header)
            n->api.JpegStreamDestroy(n->header);
        if (n->state)
            n->api.JpegStateDestroy(n->state);
        n->api.Destroy(n->handle);
    }
    for (int lane = 0; lane < GF_ENGINE_LANES; lane++) {
        if (n->ends[lane])
            cudaEventDestroy(n->ends[lane]);
        if (n->streams[lane])
            cudaStreamDestroy(n->streams[lane]);
    }
    if (n->library)
        dlclose(n->library);
    free(n);
}

} // namespace

gf_hardware *gf_nvjpeg_open(int gpu, gf_error *err)
{
    auto *n = static_cast<Nvjpeg *>(gf_alloc_zero(sizeof(Nvjpeg), err));
    if (!n)
        return nullptr;
    *static_cast<gf_hardware *>(n) = {0, submit, wait, shut};
    n->gpu = gpu;
    if (load(n, err) && start(n, err))
        return n;
    shut(n);
    return nullptr;
}
