// Formulas on a GPU: interpreted, or compiled first where that pays.
#include "device/launch.cuh"
#include "filters/expr/compile.h"
#include "filters/expr/expr.h"
#include "filters/expr/frame.cuh"

namespace
{

using namespace gf;
using namespace gf::expr;

// The most registers then fit the shared memory that any GPU gives a block.
constexpr int THREADS = 64;

// One register for all of a thread's pixels, which thus share the cost of decoding a term.
struct alignas(16) Lanes {
    float v[PIXELS];
};

template <class At>
__device__ Lanes make_lanes(At at)
{
    return {{at(0), at(1), at(2), at(3)}};
}

// Registers are chosen at run time, so they live in shared memory, a block's width apart.
__device__ Lanes &reg(int index)
{
    extern __shared__ Lanes registers[];
    return registers[index * THREADS + threadIdx.x];
}

#define CASE(id, name, operands, cost, value)                                                      \
    case GF_F_##id: {                                                                              \
        const Lanes as = reg(term.from[0]), bs = reg(term.from[1]), cs = reg(term.from[2]);        \
        return make_lanes([&](int i) {                                                             \
            [[maybe_unused]] const float a = as.v[i], b = bs.v[i], c = cs.v[i];                    \
            return value;                                                                          \
        });                                                                                        \
    }

__device__ gf_term fetch(const gf_term *from)
{
    const uint2 words = __ldg(reinterpret_cast<const uint2 *>(from));
    gf_term term;
    memcpy(&term, &words, sizeof term);
    return term;
}

__device__ __forceinline__ Lanes apply(gf_term term)
{
    if (term.function == GF_F_CONSTANT)
        return make_lanes([&](int) { return term.constant; });
    switch (term.function) {
        GF_FUNCTIONS(CASE)
    }
    __builtin_unreachable();
}

// Sample `c` of each of a thread's pixels. Those beyond the row's end lie in its slack.
__device__ Lanes load(const gf_view &view, int x, int y, int c, int channels, gf_depth depth)
{
    const uint8_t *row = gf_row(&view, y);
    return make_lanes([&](int i) { return gf_load_unit(row, (x + i) * channels + c, depth); });
}

__device__ void store(const gf_view &view, int x, int y, int c, gf_expr_kind kind, Lanes lanes)
{
    uint8_t *row = gf_row(&view, y);
    if (kind.depth == GF_F32 && kind.channels == 1) { // as every field is
        reinterpret_cast<Lanes *>(row)[x / PIXELS] =
            make_lanes([&](int i) { return gf_bits_float(gf_canonical_bits(lanes.v[i])); });
        return;
    }
    for (int i = 0; i < PIXELS; i++)
        if (x + i < view.shape.width)
            gf_store(row, (x + i) * kind.channels + c, kind.depth,
                     gf_sample_of_unit(lanes.v[i], kind.depth));
}

__global__ __launch_bounds__(THREADS) void interpret(Job job, gf_expr_kind kind,
                                                     const gf_formula *__restrict__ formula)
{
    const int x = (blockIdx.x * THREADS + threadIdx.x) * PIXELS, y = job.out.top + blockIdx.y;
    if (x >= job.out.shape.width)
        return;
    reg(GF_IN_X) = make_lanes([&](int i) { return gf_coordinate(job.axes.x, x + i); });
    reg(GF_IN_Y) = make_lanes([&](int) { return gf_coordinate(job.axes.y, y); });
#pragma unroll 1
    for (int c = 0; c < kind.in_channels; c++)
        reg(GF_IN_CHANNEL + c) = load(job.in, x, y, c, kind.in_channels, kind.depth);

    for (int c = 0; c < kind.channels; c++) {
        const bool color = c < kind.colors;
        if (kind.in_channels)
            reg(GF_IN_SAMPLE) = reg(GF_IN_CHANNEL + c);
        if (color && kind.with_channels)
            reg(GF_IN_OTHER) = load(job.with, x, y, c, kind.with_channels, kind.depth);
        const bool changes = color && (c == 0 || formula->inputs & GF_PER_COLOR_INPUTS);
        for (int i = 0, length = changes ? formula->length : 0; i < length; i++) {
            const gf_term term = fetch(&formula->terms[i]);
            reg(term.to) = apply(term);
        }
        store(job.out, x, y, c, kind, reg(color ? formula->result : int(GF_IN_SAMPLE)));
    }
}

} // namespace

// Older runtimes cannot load code, and always interpret.
#if CUDART_VERSION >= 12080

namespace
{

struct Compiled {
    cudaLibrary_t library;
    cudaKernel_t kernel;
};

bool describe_gpu(gf_gpu_target *target)
{
    int gpu, major, minor;
    if (cudaGetDevice(&gpu) ||
        cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, gpu) ||
        cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, gpu) ||
        cudaDeviceGetAttribute(&target->multiprocessors, cudaDevAttrMultiProcessorCount, gpu))
        return false;
    target->architecture = 10 * major + minor;
    target->cuda_major = CUDART_VERSION / 1000;
    return true;
}

} // namespace

void *gf_expr_prepare(const gf_step *step)
{
    gf_gpu_target target;
    gf_buffer code = {};
    cudaFuncAttributes attributes; // asking for them finishes the loading, which may fail
    auto *compiled = static_cast<Compiled *>(calloc(1, sizeof(Compiled)));
    const bool ok =
        compiled && describe_gpu(&target) && gf_machine_code(step, target, &code) &&
        !cudaLibraryLoadData(&compiled->library, code.data, nullptr, nullptr, 0, nullptr, nullptr,
                             0) &&
        !cudaLibraryGetKernel(&compiled->kernel, compiled->library, GF_KERNEL_NAME) &&
        !cudaFuncGetAttributes(&attributes, static_cast<const void *>(compiled->kernel));
    gf_buffer_free(&code);
    if (ok)
        return compiled;
    gf_expr_release(compiled);
    cudaGetLastError(); // or the interpreter's launch would be blamed
    return nullptr;
}

void gf_expr_release(void *prepared)
{
    auto *compiled = static_cast<Compiled *>(prepared);
    if (compiled && compiled->library)
        cudaLibraryUnload(compiled->library);
    free(compiled);
}

static const void *kernel_of(const void *prepared)
{
    return static_cast<const Compiled *>(prepared)->kernel;
}

#else

void *gf_expr_prepare(const gf_step *)
{
    return nullptr;
}

void gf_expr_release(void *)
{
}

static const void *kernel_of(const void *)
{
    return nullptr;
}

#endif

void gf_expr_cuda(const gf_call *call)
{
    Job job = {call->in, call->with, call->out, args_of<gf_axes>(call)};
    const int threads = call->prepared ? COMPILED_THREADS : THREADS;
    const dim3 grid = grid_over(call, call->out.shape.width, threads * PIXELS);
    const auto stream = static_cast<cudaStream_t>(call->stream);
    if (call->prepared) {
        void *arguments[] = {&job};
        cudaLaunchKernel(kernel_of(call->prepared), grid, threads, arguments, 0, stream);
        return;
    }
    const int registers = static_cast<const gf_formula *>(call->step->table)->registers;
    interpret<<<grid, threads, registers * THREADS * sizeof(Lanes), stream>>>(
        job, gf_expr_kind_of(call->step), static_cast<const gf_formula *>(call->table));
}
