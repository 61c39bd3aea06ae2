/* From values, or a colour image's grey, to the 8-bit grey or colour of a map. */
#ifndef GF_FILTERS_FIELD_COLORMAP_H
#define GF_FILTERS_FIELD_COLORMAP_H

#include "filters/rgba.h"

GF_BEGIN_C

/* The values at the two ends of the map. */
typedef struct gf_range {
    float low, high;
} gf_range;

typedef struct gf_colormap_args {
    gf_range range; /* on the samples' own scale */
    int map;
} gf_colormap_args;

/* The step's table has words with the colours in storage order, the first in the low byte. For 8
 * bits it has one for each level, so that the range is already applied. */
enum { GF_PALETTE_SIZE = 256 };

extern const char *const gf_colormap_names[];

GF_DECLARE_KERNELS(gf_colormap);

/* `map` indexes the names. In a range, 1 is white; without one, the map spans the finite values. */
bool gf_plan_colormap(gf_plan *plan, int map, const gf_range *range, gf_error *err);

/* Halving first keeps the differences finite. NaN gives 0. */
GF_INLINE uint32_t gf_palette_index(float value, gf_range range)
{
    const float share = (value / 2 - range.low / 2) / (range.high / 2 - range.low / 2);
    return gf_sample_of(share * (GF_PALETTE_SIZE - 1), GF_U8);
}

/* Where a pixel's colour is in the table. */
GF_INLINE uint32_t gf_colormap_entry(gf_rgba pixel, gf_range range, int colors, gf_depth depth)
{
    const uint32_t gray = gf_luma(pixel, colors, depth);
    return depth == GF_U8 ? gray : gf_palette_index(gf_value_of(gray, depth), range);
}

GF_END_C

#endif
