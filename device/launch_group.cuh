// Joins the launches of independent calls: those of one kernel become one launch, whose grid has a
// layer for each call. The layers' arguments travel as the kernel's parameter, so nothing is
// allocated or uploaded. Each call's own launches keep their order.
#ifndef GF_DEVICE_LAUNCH_GROUP_CUH
#define GF_DEVICE_LAUNCH_GROUP_CUH

#include <cuda_runtime.h>

#include "core/step.h"

namespace gf
{

constexpr int PARAMETER_BYTES = CUDART_VERSION >= 12010 ? 32000 : 4000, MOST_LAYERS = 64;

template <class Body>
struct Layers {
    struct Layer {
        Body body;
        unsigned across, down; // blocks
    };

    static constexpr int CAPACITY = GF_MIN(PARAMETER_BYTES / int(sizeof(Layer)), MOST_LAYERS);
    Layer of[CAPACITY];
};

class LaunchGroup
{
  public:
    explicit LaunchGroup(cudaStream_t stream) : stream(stream)
    {
    }

    void next_call()
    {
        earliest = 0;
    }

    template <class Body>
    void add(void (*kernel)(Layers<Body>), dim3 grid, dim3 block, const Body &body)
    {
        Launch &launch =
            find(reinterpret_cast<void *>(kernel), grid, block, Layers<Body>::CAPACITY);
        const typename Layers<Body>::Layer layer = {body, grid.x, grid.y};
        memcpy(launch.layers + launch.grid.z * sizeof layer, &layer, sizeof layer);
        launch.grid = with_layer(launch.grid, grid);
        launch.blocks += volume(grid);
    }

    // Before a launch that is not joined, but must follow those of its own call.
    void flush_for_call()
    {
        if (earliest > 0)
            flush();
    }

    void flush()
    {
        for (int i = 0; i < count; i++) {
            void *parameter = launches[i].layers;
            cudaLaunchKernel(launches[i].kernel, launches[i].grid, launches[i].block, &parameter, 0,
                             stream);
        }
        count = earliest = 0;
    }

  private:
    struct Launch {
        void *kernel;
        dim3 grid, block;
        size_t blocks; // that have work
        alignas(16) uint8_t layers[PARAMETER_BYTES];
    };

    static size_t volume(dim3 grid)
    {
        return size_t(grid.x) * grid.y * grid.z;
    }

    static dim3 with_layer(dim3 all, dim3 grid)
    {
        return dim3(GF_MAX(all.x, grid.x), GF_MAX(all.y, grid.y), all.z + 1);
    }

    // Every layer is as wide as the widest and as tall as the tallest, so unlike shapes stay apart.
    static bool suits(const Launch &launch, dim3 grid, dim3 block)
    {
        constexpr size_t FEW_BLOCKS = 1 << 14;
        return launch.block.x == block.x && launch.block.y == block.y &&
               volume(with_layer(launch.grid, grid)) <=
                   4 * (launch.blocks + volume(grid)) + FEW_BLOCKS;
    }

    Launch &find(void *kernel, dim3 grid, dim3 block, unsigned capacity)
    {
        while (earliest < count) {
            Launch &launch = launches[earliest++];
            if (launch.kernel == kernel && launch.grid.z < capacity && suits(launch, grid, block))
                return launch;
        }
        if (count == GF_COUNT(launches))
            flush();
        Launch &launch = launches[count];
        launch.kernel = kernel;
        launch.grid = dim3(0, 0, 0);
        launch.block = block;
        launch.blocks = 0;
        earliest = ++count;
        return launch;
    }

    cudaStream_t stream;
    Launch launches[6];
    int count = 0;
    int earliest = 0; // of the launches that the current call may join
};

inline void launch_calls(const gf_call *calls, int count, cudaStream_t stream)
{
    LaunchGroup group(stream);
    for (const gf_call *call = calls; call < calls + count; call++) {
        gf_call part = *call;
        part.stream = stream;
        part.group = count > 1 ? &group : nullptr;
        group.next_call();
        for (int top = call->out.top; top < call->out.bottom; top += GF_GPU_ROWS) {
            part.out = gf_band(&call->out, top, GF_MIN(top + GF_GPU_ROWS, call->out.bottom));
            call->step->kernels->cuda(&part);
        }
    }
    group.flush();
}

} // namespace gf

#endif
