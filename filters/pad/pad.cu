// A thread makes 16 bytes in each of several rows, whatever the size of a pixel.
#include "device/launch.cuh"
#include "filters/pad/pad.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

constexpr int THREADS = 256, ROWS = 4, CHUNK = 16;

// Ones in the first `count` bytes of a word.
__device__ uint32_t low_bytes(int count)
{
    return count <= 0 ? 0 : count >= 4 ? ~0u : (1u << 8 * count) - 1;
}

struct Pad : Groupable<THREADS> {
    gf_view in, out;
    int left, y; // where the image starts, in bytes and in rows
    Words<4> pattern[GF_PAD_PERIOD / CHUNK];

    __device__ void operator()() const
    {
        const int chunk = blockIdx.x * THREADS + threadIdx.x, offset = chunk * CHUNK;
        const int row_bytes = gf_row_bytes(out.shape), top = out.top + blockIdx.y * ROWS;
        if (offset >= row_bytes)
            return;
        const int source = offset - left, after = int(gf_row_bytes(in.shape)) - source;
        const auto fill = make_words<4>([&](int i) {
            return chunk % 3 == 0   ? pattern[0].word[i]
                   : chunk % 3 == 1 ? pattern[1].word[i]
                                    : pattern[2].word[i];
        });
        const auto taken = make_words<4>(
            [&](int i) { return low_bytes(after - 4 * i) & ~low_bytes(-source - 4 * i); });

        Words<4> words[ROWS];
#pragma unroll
        for (int k = 0; k < ROWS; k++) {
            const int row = top + k - y;
            words[k] = fill;
            if (source > -CHUNK && after > 0 && top + k < out.bottom && row >= 0 &&
                row < in.shape.height)
                words[k] = load_unaligned<4>(gf_row(&in, row) + source);
        }
#pragma unroll
        for (int k = 0; k < ROWS; k++)
            if (top + k < out.bottom)
                store(gf_row(&out, top + k), offset, row_bytes, make_words<4>([&](int i) {
                          return (words[k].word[i] & taken.word[i]) |
                                 (fill.word[i] & ~taken.word[i]);
                      }));
    }
};

} // namespace

void gf_pad_cuda(const gf_call *call)
{
    const auto &args = args_of<gf_pad_args>(call);
    Pad pad = {{}, call->in, call->out, args.x * gf_pixel_bytes(call->in.shape), args.y, {}};
    memcpy(pad.pattern, args.pattern, sizeof pad.pattern);
    launch_groupable(call, grid_over(call, gf_row_bytes(call->out.shape), THREADS * CHUNK, ROWS),
                     pad);
}
