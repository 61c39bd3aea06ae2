/* Work on whole rows that several tuned CPU kernels share. */
#ifndef GF_FILTERS_ROWS_H
#define GF_FILTERS_ROWS_H

#include "core/step.h"

/* Input row `y` seen through the border. Outside a constant border it is `spare`, zeroed. */
static inline const uint8_t *gf_row_or_zeros(const gf_call *call, int y, void *spare)
{
    const uint8_t *row = gf_border_row(&call->in, y, call->step->border);
    return row ? row : memset(spare, 0, gf_row_bytes(call->in.shape));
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

GF_INLINE void gf_copy_last_channel(void *restrict to, const void *restrict from, int samples,
                                    int channels, gf_depth depth)
{
    /* A select over every sample vectorises, where a strided copy does not. */
    for (int i = 0; i < samples; i++) {
        const uint32_t color = gf_load(to, i, depth), alpha = gf_load(from, i, depth);
        gf_store(to, i, depth, (uint8_t)((uint8_t)~i & (channels - 1)) ? color : alpha);
    }
}

/* Copies a row's alpha, if the shape has any. */
static inline void gf_copy_alpha(void *to, const void *from, gf_shape shape)
{
    if (gf_has_alpha(shape.layout))
        GF_WITH_DEPTH(shape.depth, gf_copy_last_channel, to, from, gf_row_samples(shape),
                      gf_channels(shape.layout));
}

#endif
