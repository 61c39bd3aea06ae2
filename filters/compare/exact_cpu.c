#include "filters/compare/exact.h"

#include <stdlib.h>

#include "filters/compare/tuned.h"

/* gf_pixel_deltas() for bytes, in integers and without branches, so that it vectorises. */
typedef struct byte_deltas {
    int largest, squares;
} byte_deltas;

GF_INLINE byte_deltas deltas_of_bytes(gf_rgba a, gf_rgba b)
{
    const int seen = -((a.alpha != 0) & (b.alpha != 0)), alpha = abs((int)(a.alpha - b.alpha));
    const int red = abs((int)(a.red - b.red)) & seen, green = abs((int)(a.green - b.green)) & seen,
              blue = abs((int)(a.blue - b.blue)) & seen;
    const int red_green = GF_MAX(red, green), blue_alpha = GF_MAX(blue, alpha);
    return (byte_deltas){GF_MAX(red_green, blue_alpha),
                         red * red + green * green + blue * blue + alpha * alpha};
}

GF_INLINE void mark_span_of(const gf_call *call, int y, int from, int to, gf_storage s)
{
    const gf_exact_args args = *(const gf_exact_args *)call->step->args;
    const uint8_t *a = gf_row(&call->in, y), *b = gf_row(&call->with, y);
    uint8_t *restrict marks = gf_row(&call->out, y);
    const int limit = (int)args.limit;
    for (int x = from; x < to; x++) {
        if (s.depth != GF_U8)
            marks[x] = gf_exact_mark(a, b, x, args, s);
        else
            marks[x] = deltas_of_bytes(gf_rgba_at(a, x, s), gf_rgba_at(b, x, s)).largest > limit
                           ? GF_MARK_DIFFERS
                           : GF_MARK_SAME;
    }
}

static void mark_span(const gf_call *call, int y, int from, int to)
{
    GF_WITH_STORAGE(call->in.shape, mark_span_of, call, y, from, to);
}

void GF_ISA_NAME(gf_exact_cpu)(const gf_call *call)
{
    gf_mark_unequal_spans(call, mark_span);
}

GF_INLINE gf_deltas span_deltas(const uint8_t *a, const uint8_t *b, int from, int to, gf_storage s)
{
    if (s.depth != GF_U8)
        return gf_span_deltas(a, b, from, to, s);
    int largest = 0, squares = 0;
    for (int x = from; x < to; x++) {
        const byte_deltas pixel = deltas_of_bytes(gf_rgba_at(a, x, s), gf_rgba_at(b, x, s));
        largest = GF_MAX(largest, pixel.largest);
        squares += pixel.squares;
    }
    return (gf_deltas){largest, squares};
}

void GF_ISA_NAME(gf_deltas_cpu)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *a = gf_row(&call->in, y), *b = gf_row(&call->with, y);
        for (int x = 0; x < shape.width; x += GF_DELTAS_SPAN) {
            const int end = GF_MIN(x + GF_DELTAS_SPAN, shape.width);
            gf_store_deltas(gf_row(&call->out, y), x / GF_DELTAS_SPAN,
                            gf_equal_span(call, y, x, end)
                                ? (gf_deltas){0}
                                : GF_WITH_STORAGE(shape, span_deltas, a, b, x, end));
        }
    }
}
