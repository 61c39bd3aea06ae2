#include "device/launch.cuh"
#include "filters/resize/pillow.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

struct Pass {
    gf_view in, out;
    gf_axis axis;
    const void *table;
};

// An item is a pixel.
template <int C>
struct Across : Pass {
    __device__ void operator()(int x, int y) const
    {
        const gf_taps *taps = gf_taps_at(table, axis, x);
        const uint8_t *from = gf_row(&in, y) + __ldg(&taps->first) * C;
        int32_t sums[C] = {};
        for (int k = 0, count = __ldg(&taps->count); k < count; k++, from += C) {
            const int32_t weight = __ldg(gf_pillow_weights(taps) + k);
#pragma unroll
            for (int c = 0; c < C; c++)
                sums[c] += __ldg(from + c) * weight;
        }
#pragma unroll
        for (int c = 0; c < C; c++)
            gf_row(&out, y)[x * C + c] = gf_pillow_level(sums[c] + GF_PILLOW_HALF);
    }
};

// An item is a word.
struct Down : Pass {
    __device__ void operator()(int i, int y) const
    {
        const gf_taps *taps = gf_taps_at(table, axis, y);
        const uint8_t *from = gf_row(&in, __ldg(&taps->first)) + 4 * i;
        int32_t sums[4] = {};
#pragma unroll 4
        for (int k = 0, count = __ldg(&taps->count); k < count; k++, from += in.stride) {
            const int32_t weight = __ldg(gf_pillow_weights(taps) + k);
            const auto word = load<1>(from);
#pragma unroll
            for (int c = 0; c < 4; c++)
                sums[c] += int(word.byte(c)) * weight;
        }
        store(gf_row(&out, y), 4 * i, gf_row_samples(out.shape),
              pack<1, GF_U8>([&](int c) { return gf_pillow_level(sums[c] + GF_PILLOW_HALF); }));
    }
};

template <int C>
struct Alpha {
    gf_view in, out;
    bool divide;

    __device__ void operator()(int i, int y) const
    {
        const auto word = load<1>(gf_row(&in, y) + 4 * i);
        store(gf_row(&out, y), 4 * i, gf_row_samples(out.shape),
              pack<1, GF_U8>([&](int k) -> uint32_t {
                  const int level = word.byte(k), alpha = word.byte(k | (C - 1));
                  return k % C == C - 1 ? alpha
                         : divide       ? gf_pillow_divide(level, alpha)
                                        : gf_pillow_premultiply(level, alpha);
              }));
    }
};

Pass pass_of(const gf_call *call)
{
    return {call->in, call->out, args_of<gf_axis>(call), call->table};
}

int words_across(const gf_call *call)
{
    return GF_DIV_UP(gf_row_samples(call->out.shape), 4);
}

} // namespace

void gf_pillow_across_cuda(const gf_call *call)
{
    with_channels(call->out.shape, [&](auto channels) {
        for_each_item(call, call->out.shape.width,
                      Across<decltype(channels)::value>{pass_of(call)});
    });
}

void gf_pillow_down_cuda(const gf_call *call)
{
    for_each_item(call, words_across(call), Down{pass_of(call)});
}

void gf_pillow_alpha_cuda(const gf_call *call)
{
    with_constant<2, 4>(gf_channels(call->out.shape.layout), [&](auto channels) {
        for_each_item(call, words_across(call),
                      Alpha<decltype(channels)::value>{call->in, call->out, args_of<bool>(call)});
    });
}
