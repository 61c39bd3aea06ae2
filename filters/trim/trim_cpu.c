#include "filters/trim/trim.h"

enum { CHUNK = 32 };

GF_INLINE bool has_content(const uint8_t *row, int first, const gf_trim_args *args, gf_depth depth,
                           int channels)
{
    int found = 0;
    for (ptrdiff_t x = first; x < first + CHUNK; x++)
        found |= gf_is_content(row, x, args, depth, channels);
    return found;
}

/* From both ends inwards, by chunks and then by pixels. */
GF_INLINE void scan_segment(const gf_call *call, int segment, int y, gf_depth depth, int channels)
{
    const gf_trim_args args = *(const gf_trim_args *)call->step->args;
    const uint8_t *row = gf_segment(&call->in, segment, y);
    int start = 0, end = gf_segment_length(call->in.shape, segment);
    while (end - start >= CHUNK && !has_content(row, start, &args, depth, channels))
        start += CHUNK;
    while (start < end && !gf_is_content(row, start, &args, depth, channels))
        start++;
    while (end - start >= CHUNK && !has_content(row, end - CHUNK, &args, depth, channels))
        end -= CHUNK;
    while (start < end && !gf_is_content(row, end - 1, &args, depth, channels))
        end--;
    gf_store_span(&call->out, segment, y, start, end);
}

GF_INLINE void scan_at_depth(const gf_call *call, int segment, int y, gf_depth depth)
{
    GF_WITH_CHANNELS(gf_channels(call->in.shape.layout), scan_segment, call, segment, y, depth);
}

void GF_ISA_NAME(gf_trim_scan_cpu)(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int segment = 0; segment < call->out.shape.width; segment++)
            GF_WITH_DEPTH(call->in.shape.depth, scan_at_depth, call, segment, y);
}
