#include "device/launch.cuh"
#include "filters/mix/mix.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

// Sixteen bytes of a row.
template <gf_depth DEPTH>
struct MixChunk {
    gf_view in, with, out;
    gf_mix_args args;

    __device__ void operator()(int chunk, int y) const
    {
        const int offset = 16 * chunk;
        const auto a = load<4>(gf_row(&in, y) + offset), b = load<4>(gf_row(&with, y) + offset);
        store(gf_row(&out, y) + offset, 0, 16, pack_values<4, DEPTH>([&](int i) {
                  return gf_mix_value(a.value<DEPTH>(i), b.value<DEPTH>(i), args);
              }));
    }
};

} // namespace

void gf_mix_cuda(const gf_call *call)
{
    with_depth(call->out.shape, [&](auto depth) {
        for_each_item(call, GF_DIV_UP(gf_row_bytes(call->out.shape), 16),
                      MixChunk<depth>{call->in, call->with, call->out, args_of<gf_mix_args>(call)});
    });
}
