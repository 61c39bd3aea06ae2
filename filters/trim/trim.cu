// A warp of threads scans each segment.
#include "device/launch.cuh"
#include "filters/trim/trim.h"
#include "filters/words.cuh"

namespace
{

using namespace gf;

template <gf_depth DEPTH, int C>
struct Scan {
    gf_view in, out;
    gf_trim_args args;

    __device__ void operator()(int i, int y) const
    {
        const int segment = i / WARP, length = gf_segment_length(in.shape, segment);
        const uint8_t *row = gf_segment(&in, segment, y);
        int start = GF_TRIM_SEGMENT, end = 0;
#pragma unroll 4
        for (int x = i % WARP; x < length; x += WARP) {
            if (gf_is_content(row, x, &args, DEPTH, C)) {
                start = min(start, x);
                end = x + 1;
            }
        }
        for (int apart = WARP / 2; apart > 0; apart /= 2) {
            start = min(start, __shfl_xor_sync(~0u, start, apart));
            end = max(end, __shfl_xor_sync(~0u, end, apart));
        }
        if (i % WARP == 0)
            gf_store_span(&out, segment, y, start, end);
    }
};

} // namespace

void gf_trim_scan_cuda(const gf_call *call)
{
    with_depth(call->in.shape, [&](auto depth) {
        with_channels(call->in.shape, [&](auto channels) {
            using Body = Scan<decltype(depth)::value, decltype(channels)::value>;
            for_each_item(call, call->out.shape.width * WARP,
                          Body{call->in, call->out, args_of<gf_trim_args>(call)});
        });
    });
}
