#ifndef GF_FILTERS_PATCH_VIEW_H
#define GF_FILTERS_PATCH_VIEW_H

#include "filters/tile.h"

/* A rectangle of the rows that a view holds, as an image of its own. */
GF_INLINE gf_view gf_patch_view(const gf_view *rows, gf_patch patch)
{
    const gf_shape shape = gf_patch_shape(rows->shape, patch);
    uint8_t *corner = gf_row(rows, patch.y.start) + (size_t)patch.x.start * gf_pixel_bytes(shape);
    return (gf_view){shape, 0, shape.height, corner, rows->stride};
}

#endif
