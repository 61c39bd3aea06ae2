// A warp takes the same slot of neighbouring units. Those blocks have about as many codes, which
// keeps its threads together, and their rows lie side by side.
#include "device/launch.cuh"
#include "io/jpeg/gpu/blocks.h"

namespace
{

constexpr int WARP = 32, THREADS = 128;

// With the padding, the threads' 16-byte accesses fall in different banks.
struct PaddedLevels {
    gf_jpeg_levels levels;
    uint4 padding;
};

template <bool CODED>
struct Blocks : gf::Groupable<THREADS, 4> {
    gf_jpeg_frame frame;
    const gf_huffman_tables *tables;
    const uint8_t *data, *in;
    uint8_t *planes;
    bool *overflows;

    __device__ gf_jpeg_levels levels_of(int index, bool chroma) const
    {
        if constexpr (CODED) {
            __shared__ PaddedLevels blocks[THREADS];
            gf_jpeg_levels *own = &blocks[threadIdx.x].levels;
            gf_decode_levels(own, &tables->of[1][chroma], data,
                             reinterpret_cast<const gf_block_start *>(in)[index]);
            return *own;
        } else {
            return gf_signed_levels(reinterpret_cast<const gf_jpeg_levels *>(in)[index]);
        }
    }

    __device__ void operator()() const
    {
        const gf_jpeg_units &units = frame.units;
        const int warp = (blockIdx.x * THREADS + threadIdx.x) / WARP, slot = warp % units.blocks;
        const int unit = warp / units.blocks * WARP + threadIdx.x % WARP;
        if (unit < units.count &&
            !gf_transform_block(planes, &frame, unit, slot,
                                levels_of(unit * units.blocks + slot, slot >= units.lumas)))
            *overflows = true;
    }
};

template <bool CODED>
void launch_blocks(const gf_call *call)
{
    const auto &frame = gf::args_of<gf_jpeg_frame>(call);
    const int threads = GF_ROUND_UP(frame.units.count, WARP) * frame.units.blocks;
    gf::launch_groupable(call, GF_DIV_UP(threads, THREADS),
                         Blocks<CODED>{{},
                                       frame,
                                       static_cast<const gf_huffman_tables *>(call->table),
                                       call->with.data,
                                       call->in.data,
                                       call->out.data,
                                       static_cast<bool *>(call->scratch)});
}

} // namespace

void gf_decode_blocks_cuda(const gf_call *call)
{
    launch_blocks<true>(call);
}

void gf_transform_blocks_cuda(const gf_call *call)
{
    launch_blocks<false>(call);
}
