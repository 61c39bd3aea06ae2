/* Work on whole rows that several tuned CPU kernels share. */
#ifndef GF_FILTERS_ROWS_H
#define GF_FILTERS_ROWS_H

#include "core/step.h"

/* Input row `y` seen through the border. Outside a constant border it is `spare`, zeroed. */
static inline const uint8_t *gf_row_or_zeros(const gf_call *call, int y, void *spare)
{
    y = gf_border_index(y, call->in.shape.height, call->step->border);
    return y >= 0 ? gf_row(&call->in, y) : memset(spare, 0, gf_row_bytes(call->in.shape));
}

/* Server CPUs fetch too little ahead for one thread to keep memory busy. Any address will do. */
GF_INLINE void gf_prefetch(const uint8_t *from, int bytes)
{
    for (int i = 0; i < bytes; i += 64)
        __builtin_prefetch(from + i);
}

/* Fills `radius` items before and after the `width` that start at `row`, through the border. */
GF_INLINE void gf_pad_row(void *row, int width, int radius, size_t item_bytes, gf_border border)
{
    for (int k = 0; k < 2 * radius; k++) {
        const int x = k < radius ? k - radius : width + k - radius;
        const int source = gf_border_index(x, width, border);
        uint8_t *item = (uint8_t *)row + x * (ptrdiff_t)item_bytes;
        if (source < 0)
            memset(item, 0, item_bytes);
        else
            memcpy(item, (uint8_t *)row + source * item_bytes, item_bytes);
    }
}

/* Copies a row's alpha, if the shape has any. Masks vectorise, where a strided copy does not. */
static inline void gf_copy_alpha(void *to, const void *from, gf_shape shape)
{
    if (!gf_has_alpha(shape.layout))
        return;
    enum { RUN = 64 };
    const size_t bytes = gf_row_bytes(shape);
    const uint8_t in_pixel = gf_pixel_bytes(shape) - 1; /* a mask: the size is a power of two */
    const uint8_t colors = gf_pixel_bytes(shape) - gf_sample_bytes(shape.depth);
    uint8_t keep[RUN], *restrict out = to;
    const uint8_t *in = from;
    for (int i = 0; i < RUN; i++)
        keep[i] = (uint8_t)(i & in_pixel) < colors ? 0xFF : 0;

    size_t done = 0;
    for (; done + RUN <= bytes; done += RUN)
        for (int i = 0; i < RUN; i++)
            out[done + i] = (out[done + i] & keep[i]) | (in[done + i] & ~keep[i]);
    for (int i = 0; done + i < bytes; i++)
        out[done + i] = (out[done + i] & keep[i]) | (in[done + i] & ~keep[i]);
}

#endif
