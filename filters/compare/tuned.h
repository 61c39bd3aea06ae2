/* What the tuned comparisons share. Most of a pair is usually equal, so they skip equal bytes. */
#ifndef GF_FILTERS_COMPARE_TUNED_H
#define GF_FILTERS_COMPARE_TUNED_H

#include "filters/compare/metric.h"
#include "filters/compare/pixels.h"

GF_INLINE gf_storage gf_storage_at(gf_shape shape, gf_depth depth)
{
    return (gf_storage){gf_channels(shape.layout), depth};
}

/* Calls an inline function with a storage as its last argument. The depth is a constant there, and
 * for screenshots the channels are too. */
/* clang-format off */
#define GF_WITH_STORAGE(shape, function, ...)                                                      \
    ((shape).depth == GF_F32     ? function(__VA_ARGS__, gf_storage_at(shape, GF_F32))             \
     : (shape).depth == GF_U16   ? function(__VA_ARGS__, gf_storage_at(shape, GF_U16))             \
     : (shape).layout == GF_RGB  ? function(__VA_ARGS__, (gf_storage){3, GF_U8})                   \
     : (shape).layout == GF_RGBA ? function(__VA_ARGS__, (gf_storage){4, GF_U8})                   \
                                 : function(__VA_ARGS__, gf_storage_at(shape, GF_U8)))
/* clang-format on */

GF_INLINE bool gf_equal_span(const gf_call *call, int y, int from, int to)
{
    const size_t size = gf_pixel_bytes(call->in.shape);
    return memcmp(gf_row(&call->in, y) + from * size, gf_row(&call->with, y) + from * size,
                  (to - from) * size) == 0;
}

/* Fills the call's marks, and asks `mark` only about spans of pixels whose bytes differ. */
GF_INLINE void gf_mark_unequal_spans(const gf_call *call,
                                     void (*mark)(const gf_call *call, int y, int from, int to))
{
    enum { SPAN = 64 };
    const int width = call->in.shape.width;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        memset(gf_row(&call->out, y), GF_MARK_SAME, width);
        if (gf_equal_span(call, y, 0, width))
            continue;
        for (int x = 0; x < width; x += SPAN)
            if (!gf_equal_span(call, y, x, GF_MIN(x + SPAN, width)))
                mark(call, y, x, GF_MIN(x + SPAN, width));
    }
}

#endif
