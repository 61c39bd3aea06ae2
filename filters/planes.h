/* For tuned CPU kernels: a batch of pixels in a plane a channel, so that formulas vectorise. */
#ifndef GF_FILTERS_PLANES_H
#define GF_FILTERS_PLANES_H

#include "filters/rgba.h"

enum { GF_BATCH = 256 };

/* Stored samples of red or grey, green, blue and alpha. */
typedef struct gf_planes {
    _Alignas(64) uint32_t v[4][GF_BATCH];
} gf_planes;

#define gf_load_planes GF_ISA_NAME(gf_load_planes)
#define gf_store_planes GF_ISA_NAME(gf_store_planes)

/* Each moves `count` pixels from (x, y) on, and touches only the planes that the layout has. */
void gf_load_planes(gf_planes *planes, const gf_view *from, int x, int y, int count);
void gf_store_planes(const gf_planes *planes, const gf_view *to, int x, int y, int count);

/* Fills the planes that a shape lacks, as gf_load_rgba() would. */
GF_INLINE void gf_complete_planes(gf_planes *planes, gf_shape shape, int count)
{
    for (int c = GF_GREEN; gf_colors(shape.layout) == 1 && c <= GF_BLUE; c++)
        memcpy(planes->v[c], planes->v[GF_RED], count * sizeof(uint32_t));
    for (int i = 0; !gf_has_alpha(shape.layout) && i < count; i++)
        planes->v[GF_ALPHA][i] = gf_full_sample(shape.depth);
}

/* A pixel's colours. Its alpha is left out. */
GF_INLINE gf_rgba gf_colors_at(const gf_planes *planes, int i, int colors)
{
    return (gf_rgba){{planes->v[0][i], planes->v[1 % colors][i], planes->v[2 % colors][i]}};
}

#endif
