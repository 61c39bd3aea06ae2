#include "device/launch.cuh"
#include "filters/field/colormap.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

template <int CHANNELS>
struct MapGroup {
    gf_view in, out;
    gf_range range;
    const uint32_t *palette;

    __device__ void operator()(int group, int y) const
    {
        const auto values = load<GROUP>(gf_row(&in, y) + group * GROUP * sizeof(float));
        const auto colors = make_words<GROUP>([&](int i) {
            const uint32_t index = gf_palette_index(gf_bits_float(values.word[i]), range);
            return CHANNELS == 1 ? index : __ldg(palette + index);
        });
        store(gf_row(&out, y), group * GROUP * CHANNELS, out.shape.width * CHANNELS,
              shuffle<CHANNELS>(colors, [](int i) { return i / CHANNELS * 4 + i % CHANNELS; }));
    }
};

} // namespace

void gf_colormap_cuda(const gf_call *call)
{
    with_constant<1, 3>(gf_channels(call->out.shape.layout), [&](auto channels) {
        for_each_item(call, GF_DIV_UP(call->out.shape.width, GROUP),
                      MapGroup<channels>{call->in, call->out, args_of<gf_range>(call),
                                         static_cast<const uint32_t *>(call->table)});
    });
}
