// How a GPU's threads share an image, for interpreted and compiled formulas. NVRTC reads this.
#ifndef GF_FILTERS_EXPR_FRAME_CUH
#define GF_FILTERS_EXPR_FRAME_CUH

#include "filters/expr/functions.h"
#include "filters/expr/inputs.h"

namespace gf::expr
{

// A thread makes neighbouring pixels. Four are a whole number of words, whatever their size.
constexpr int PIXELS = 4;

// Fewer, and cheap formulas would wait for the GPU to start blocks.
constexpr int COMPILED_THREADS = 256;

struct Job {
    gf_view in, with, out;
    gf_axes axes;
};

// A thread's pixels of one image, which move in the widest pieces that their size allows.
template <int CHANNELS, gf_depth DEPTH>
struct alignas(16) Pixels {
    static constexpr int BYTES = PIXELS * CHANNELS << DEPTH;
    static constexpr int PIECE = BYTES % 16 == 0 ? 16 : BYTES % 8 == 0 ? 8 : 4;
    struct alignas(PIECE) Piece {
        uint32_t word[PIECE / 4];
    };
    uint8_t bytes[BYTES ? BYTES : 1];

    __device__ void load(const gf_view &view, int group, int y)
    {
        const Piece *from = reinterpret_cast<Piece *>(gf_row(&view, y) + group * BYTES);
        for (int i = 0; i < BYTES / PIECE; i++) {
            const Piece piece = from[i];
            memcpy(bytes + i * PIECE, &piece, PIECE);
        }
    }

    __device__ void store(const gf_view &view, int group, int y) const
    {
        Piece *to = reinterpret_cast<Piece *>(gf_row(&view, y) + group * BYTES), piece;
        for (int i = 0; i < BYTES / PIECE; i++) {
            memcpy(&piece, bytes + i * PIECE, PIECE);
            if (group * BYTES + i * PIECE < view.shape.width * (BYTES / PIXELS))
                to[i] = piece;
        }
    }
};

// The body of a compiled kernel. The constants are those of gf_expr_kind.
template <gf_evaluator *EVALUATE, gf_depth DEPTH, int COLORS, int CHANNELS, int IN, int WITH>
__device__ void run_compiled(const Job &job)
{
    const int group = blockIdx.x * COMPILED_THREADS + threadIdx.x, y = job.out.top + blockIdx.y;
    if (group * PIXELS >= job.out.shape.width)
        return;
    Pixels<IN, DEPTH> in;
    Pixels<WITH, DEPTH> with;
    Pixels<CHANNELS, DEPTH> out;
    in.load(job.in, group, y);
    with.load(job.with, group, y);
#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
        float inputs[GF_INPUT_COUNT] = {gf_coordinate(job.axes.x, group * PIXELS + i),
                                        gf_coordinate(job.axes.y, y)};
        gf_expr_pixel(out.bytes, in.bytes, with.bytes, i, {DEPTH, COLORS, CHANNELS, IN, WITH},
                      EVALUATE, nullptr, inputs);
    }
    out.store(job.out, group, y);
}

} // namespace gf::expr

#endif
