/* The CPU's median for deep samples and large windows, and the sizes that it works with. */
#ifndef GF_FILTERS_RANK_ORDINAL_H
#define GF_FILTERS_RANK_ORDINAL_H

#include "filters/rank/rank.h"

GF_ISA_DECLARE(gf_kernel, gf_median_ordinal);

GF_INLINE bool gf_median_by_ordinal(const gf_step *step)
{
    return step->in.depth != GF_U8 && step->halo > (step->in.depth == GF_U16 ? 6 : 2);
}

/* Of the largest tile. */
typedef struct gf_ordinal_sizes {
    int outputs;  /* on a side */
    int side;     /* with the borders */
    int bins;     /* a multiple of any vector's lanes */
    size_t items; /* its area, and room to fill the last bin */
} gf_ordinal_sizes;

GF_INLINE gf_ordinal_sizes gf_ordinal_sizes_for(int radius)
{
    const int outputs = GF_MAX(2 * radius + 2, 48), side = outputs + 2 * radius;
    const int bins = GF_MAX(GF_ROUND_UP(side / 2, 32), 64);
    return (gf_ordinal_sizes){outputs, side, bins, (size_t)GF_ROUND_UP(side * side, 32 * bins)};
}

/* Two arrays to sort between, and a histogram for each column and for the window. */
GF_INLINE size_t gf_ordinal_scratch(int radius)
{
    const gf_ordinal_sizes most = gf_ordinal_sizes_for(radius);
    return 2 * most.items * sizeof(uint64_t) + (most.side + 3) * sizeof(uint16_t) * most.bins;
}

#endif
