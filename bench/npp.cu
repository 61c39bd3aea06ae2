// The rivals on the GPU: a device copy, and NPP's counterparts of our kernels.
#include <cmath>
#include <map>
#include <vector>

#include <cuda_runtime.h>
#ifdef GF_HAVE_NPP
#include <nppi.h>
#endif

#include "bench/timing.h"

namespace
{

struct Operands {
    gf_view in, with, out;
    int size;
};

// False if the call was refused.
using Rival = std::function<bool(const Operands &)>;

bool copy(const Operands &o)
{
    const size_t bytes = gf_row_bytes(o.out.shape) * o.out.shape.height;
    return cudaMemcpyAsync(o.out.data, o.in.data, bytes, cudaMemcpyDeviceToDevice) == cudaSuccess;
}

#ifdef GF_HAVE_NPP

NppStreamContext default_stream()
{
    cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, 0);
    NppStreamContext context = {};
    context.nMultiProcessorCount = gpu.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = gpu.maxThreadsPerBlock;
    context.nSharedMemPerBlock = gpu.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = gpu.major;
    context.nCudaDevAttrComputeCapabilityMinor = gpu.minor;
    return context;
}

template <class Function, class... Args>
bool call(Function function, Args... args)
{
    static const NppStreamContext context = default_stream();
    return function(args..., context) == NPP_SUCCESS;
}

NppiSize extent(const gf_view &view)
{
    return {view.shape.width, view.shape.height};
}

NppiRect all_of(const gf_view &view)
{
    return {0, 0, view.shape.width, view.shape.height};
}

// A plane's first sample, as whichever type a function takes.
struct Samples {
    uint8_t *data;

    template <class T>
    operator T *() const
    {
        return reinterpret_cast<T *>(data);
    }
};

// NPP's variant for the input's channels, and the runs of arguments that its functions share.
#define NPP_AT(name, depth)                                                                        \
    (o.in.shape.layout == GF_GRAY  ? name##_##depth##_C1R_Ctx                                      \
     : o.in.shape.layout == GF_RGB ? name##_##depth##_C3R_Ctx                                      \
                                   : name##_##depth##_C4R_Ctx)
#define NPP(name) NPP_AT(name, 8u)
#define CALL_AT_DEPTH(name, ...)                                                                   \
    (o.in.shape.depth == GF_U8    ? call(NPP(name), __VA_ARGS__)                                   \
     : o.in.shape.depth == GF_U16 ? call(NPP_AT(name, 16u), __VA_ARGS__)                           \
                                  : call(NPP_AT(name, 32f), __VA_ARGS__))
#define PLANE(view) Samples{o.view.data}, int(o.view.stride)
#define PIXELWISE PLANE(in), PLANE(out), extent(o.out)
#define BORDERED PLANE(in), extent(o.in), NppiPoint{0, 0}, PLANE(out), extent(o.out)
#define WINDOW                                                                                     \
    NppiSize{2 * o.size + 1, 2 * o.size + 1}, NppiPoint                                            \
    {                                                                                              \
        o.size, o.size                                                                             \
    }
#define RIVAL(name, ...)                                                                           \
    {                                                                                              \
        name, [](const Operands &o) { return call(__VA_ARGS__); }                                  \
    }

#define RIVAL_AT_DEPTH(name, ...)                                                                  \
    {                                                                                              \
        name, [](const Operands &o) { return CALL_AT_DEPTH(__VA_ARGS__); }                         \
    }

// Weights on the device, for up to 81 taps. Their values do not affect the time.
const Npp32f *some_weights()
{
    static const Npp32f *const weights = [] {
        const std::vector<Npp32f> host(81, 0.03f);
        Npp32f *device = nullptr;
        cudaMalloc(&device, host.size() * sizeof host[0]);
        cudaMemcpy(device, host.data(), host.size() * sizeof host[0], cudaMemcpyHostToDevice);
        return device;
    }();
    return weights;
}

const Npp8u GRAY[][3] = {{0, 0, 0}, {128, 128, 128}, {255, 255, 255}};

// Device memory, full of ones, that is kept for later calls.
Npp8u *ones(size_t size)
{
    static std::map<size_t, Npp8u *> blocks;
    Npp8u *&block = blocks[size];
    if (!block && size && cudaMalloc(&block, size) == cudaSuccess)
        cudaMemset(block, 1, size);
    return block;
}

#define MORPHOLOGY(name, function)                                                                 \
    {                                                                                              \
        name, [](const Operands &o) {                                                              \
            const int side = 2 * o.size + 1;                                                       \
            return side == 3 ? CALL_AT_DEPTH(function##3x3Border, BORDERED, NPP_BORDER_REPLICATE)  \
                             : CALL_AT_DEPTH(function##Border, BORDERED, ones(side * side),        \
                                             WINDOW, NPP_BORDER_REPLICATE);                        \
        }                                                                                          \
    }

// Only the pixels whose windows lie inside the image.
bool median(const Operands &o)
{
    const NppiSize inside = {o.in.shape.width - 2 * o.size, o.in.shape.height - 2 * o.size};
    const NppiSize mask = {2 * o.size + 1, 2 * o.size + 1};
    const Samples first = {gf_row(&o.in, o.size) + o.size * gf_pixel_bytes(o.in.shape)};
    Npp32u bytes = 0;
    return CALL_AT_DEPTH(nppiFilterMedianGetBufferSize, inside, mask, &bytes) &&
           CALL_AT_DEPTH(nppiFilterMedian, first, int(o.in.stride), PLANE(out), inside, WINDOW,
                         ones(bytes));
}

// One direction only, and at 16 bits signed.
bool sobel(const Operands &o)
{
    const auto with = [&](auto function) { return call(function, BORDERED, NPP_BORDER_REPLICATE); };
    return o.in.shape.depth == GF_U8    ? with(NPP(nppiFilterSobelHorizBorder))
           : o.in.shape.depth == GF_U16 ? with(NPP_AT(nppiFilterSobelHorizBorder, 16s))
                                        : with(NPP_AT(nppiFilterSobelHorizBorder, 32f));
}

// Floats must be of one channel, so their rows are taken as longer ones.
bool fade(const Operands &o)
{
    const auto with = [&](auto function, auto half, auto full, NppiSize size) {
        return call(function, PLANE(with), half, PLANE(in), full, PLANE(out), size,
                    NPPI_OP_ALPHA_OVER);
    };
    if (o.in.shape.depth == GF_F32)
        return with(nppiAlphaCompC_32f_C1R_Ctx, 0.5f, 1.0f,
                    {gf_row_samples(o.out.shape), o.out.shape.height});
    return o.in.shape.depth == GF_U8
               ? with(NPP(nppiAlphaCompC), Npp8u(128), Npp8u(255), extent(o.out))
               : with(NPP_AT(nppiAlphaCompC, 16u), Npp16u(32768), Npp16u(65535), extent(o.out));
}

bool canny(const Operands &o)
{
    const auto function = o.in.shape.layout == GF_GRAY ? nppiFilterCannyBorder_8u_C1R_Ctx
                                                       : nppiFilterCannyBorder_8u_C3C1R_Ctx;
    int bytes = 0;
    return nppiFilterCannyBorderGetBufferSize(extent(o.in), &bytes) == NPP_SUCCESS &&
           call(function, BORDERED, NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3, Npp16s(51), Npp16s(153),
                nppiNormL2, NPP_BORDER_REPLICATE, ones(bytes));
}

// Its labels have 32 bits, and are not yet consecutive.
bool label(const Operands &o)
{
    const int stride = o.in.shape.width * sizeof(Npp32u);
    const size_t labels = size_t(stride) * o.in.shape.height;
    int bytes = 0;
    if (nppiLabelMarkersUFGetBufferSize_32u_C1R(extent(o.in), &bytes) != NPP_SUCCESS)
        return false;
    Npp8u *block = ones(labels + bytes);
    return call(nppiLabelMarkersUF_8u32u_C1R_Ctx, PLANE(in), reinterpret_cast<Npp32u *>(block),
                stride, extent(o.in), nppiNormInf, block + labels);
}

// In the warps, the size is an NppiInterpolationMode. They leave new area unwritten.
#define WARPED o.in.data, extent(o.in), int(o.in.stride), all_of(o.in), PLANE(out), all_of(o.out)

template <int DEGREES>
bool rotate(const Operands &o)
{
    const double c = cos(DEGREES * M_PI / 180), s = sin(DEGREES * M_PI / 180);
    const double x = (o.in.shape.width - 1) / 2.0, y = (o.in.shape.height - 1) / 2.0;
    const double matrix[2][3] = {{c, -s, x - c * x + s * y}, {s, c, y - s * x - c * y}};
    return call(NPP(nppiWarpAffine), WARPED, matrix, o.size);
}

const double TILT[3][3] = {{1.02, 0.05, -150}, {0.03, 1.05, -200}, {0.000002, 0.000004, 1}};

const int REVERSED[] = {2, 1, 0};
const Npp32f SEPIA[3][4] = {{.39f, .77f, .19f, 0}, {.35f, .69f, .17f, 0}, {.27f, .53f, .13f, 0}};

#endif

const std::map<std::string, Rival> rivals = {
    {"copy", copy},
#ifdef GF_HAVE_NPP
    {"sobel", sobel},
    RIVAL_AT_DEPTH("box", nppiFilterBoxBorder, BORDERED, WINDOW, NPP_BORDER_REPLICATE),
    RIVAL_AT_DEPTH("gaussian", nppiFilterGaussAdvancedBorder, BORDERED, 2 * o.size + 1,
                   some_weights(), NPP_BORDER_REPLICATE),
    RIVAL("convolve", NPP(nppiFilterBorder32f), BORDERED, some_weights(), WINDOW,
          NPP_BORDER_REPLICATE),
    RIVAL("transpose", NPP(nppiTranspose), PIXELWISE),
    RIVAL("over", nppiAlphaComp_8u_AC4R_Ctx, PLANE(with), PIXELWISE, NPPI_OP_ALPHA_OVER),
    {"fade", fade},
    RIVAL("mix", NPP(nppiAlphaCompC), PLANE(with), Npp8u(128), PLANE(in), Npp8u(127), PLANE(out),
          extent(o.out), NPPI_OP_ALPHA_PLUS),
    RIVAL("crop", NPP(nppiCopy), gf_row(&o.in, o.size) + o.size * gf_pixel_bytes(o.in.shape),
          int(o.in.stride), PLANE(out), extent(o.out)),
    RIVAL("mirror", NPP(nppiMirror), PIXELWISE, NppiAxis(o.size)),
    RIVAL("pad", nppiCopyConstBorder_8u_C3R_Ctx, PLANE(in), extent(o.in), PLANE(out), extent(o.out),
          o.size, o.size, GRAY[2]),
    {"rotate3", rotate<3>},
    {"rotate30", rotate<30>},
    RIVAL("tilt", NPP(nppiWarpPerspective), WARPED, TILT, o.size),
    MORPHOLOGY("erode", nppiErode),
    MORPHOLOGY("dilate", nppiDilate),
    {"median", median},
    RIVAL_AT_DEPTH("resize", nppiResize, PLANE(in), extent(o.in), all_of(o.in), PLANE(out),
                   extent(o.out), all_of(o.out), o.size), // the size is an NppiInterpolationMode
    RIVAL("gray", nppiRGBToGray_8u_C3C1R_Ctx, PIXELWISE),
    RIVAL("swap", nppiSwapChannels_8u_C3R_Ctx, PIXELWISE, REVERSED),
    RIVAL("not", NPP(nppiNot), PIXELWISE),
    RIVAL("compare", nppiThreshold_LTValGTVal_8u_C3R_Ctx, PIXELWISE, GRAY[1], GRAY[0], GRAY[1],
          GRAY[2]),
    RIVAL("gamma", nppiGammaFwd_8u_C3R_Ctx, PIXELWISE),
    RIVAL("twist", nppiColorTwist32f_8u_C3R_Ctx, PIXELWISE, SEPIA),
    RIVAL("palette", nppiLUTPalette_8u24u_C1R_Ctx, PIXELWISE, ones(4 * 256), 8),
    RIVAL("adaptive", nppiFilterThresholdAdaptiveBoxBorder_8u_C1R_Ctx, BORDERED,
          NppiSize{2 * o.size + 1, 2 * o.size + 1}, 10.2f, Npp8u(255), Npp8u(0),
          NPP_BORDER_REPLICATE),
    RIVAL("bilateral", nppiFilterBilateralGaussBorder_8u_C3R_Ctx, BORDERED, o.size, 1, 650.0f,
          o.size *o.size / 9.0f, NPP_BORDER_REPLICATE),
    {"canny", canny},
    {"label", label},
#endif
};

} // namespace

double time_rival(const std::string &name, int size, gf_view in, gf_view with, gf_view out)
{
    const Operands operands = {in, with, out, size};
    const auto rival = rivals.find(name);
    if (rival == rivals.end() || !rival->second(operands))
        return NAN;

    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    const auto timed = [&](int runs) {
        float ms = NAN;
        cudaEventRecord(start);
        while (runs--)
            rival->second(operands);
        cudaEventRecord(stop);
        cudaEventSynchronize(stop);
        cudaEventElapsedTime(&ms, start, stop);
        return ms / 1000.0;
    };
    const double seconds = median_seconds(timed, GPU_BATCH_SECONDS);
    cudaEventDestroy(start);
    cudaEventDestroy(stop);
    return seconds;
}
