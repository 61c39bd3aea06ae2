/* Rectangles of pixels. */
#ifndef GF_FILTERS_COMPARE_AREA_H
#define GF_FILTERS_COMPARE_AREA_H

#include "core/image.h"

typedef struct gf_area {
    int x, y, width, height;
} gf_area;

GF_INLINE gf_area gf_area_of(gf_shape shape)
{
    const gf_area area = {0, 0, shape.width, shape.height};
    return area;
}

GF_INLINE gf_area gf_area_grown(gf_area a, int margin)
{
    const gf_area area = {a.x - margin, a.y - margin, a.width + 2 * margin, a.height + 2 * margin};
    return area;
}

/* All zero if they share no pixel. */
GF_INLINE gf_area gf_area_common(gf_area a, gf_area b)
{
    const int x = GF_MAX(a.x, b.x), y = GF_MAX(a.y, b.y);
    const gf_area none = {0, 0, 0, 0};
    const gf_area area = {x, y, GF_MIN(a.x + a.width, b.x + b.width) - x,
                          GF_MIN(a.y + a.height, b.y + b.height) - y};
    return area.width > 0 && area.height > 0 ? area : none;
}

GF_INLINE gf_area gf_area_around(gf_area a, gf_area b)
{
    const int x = GF_MIN(a.x, b.x), y = GF_MIN(a.y, b.y);
    const gf_area area = {x, y, GF_MAX(a.x + a.width, b.x + b.width) - x,
                          GF_MAX(a.y + a.height, b.y + b.height) - y};
    return area;
}

#endif
