/* From a field's floats to 8-bit grey or colour. */
#ifndef GF_FILTERS_FIELD_COLORMAP_H
#define GF_FILTERS_FIELD_COLORMAP_H

#include "filters/plan.h"

GF_BEGIN_C

/* The values at the two ends of the map. */
typedef struct gf_range {
    float low, high;
} gf_range;

/* The step's table: red in the low byte, then green and blue. */
enum { GF_PALETTE_SIZE = 256 };

extern const char *const gf_colormap_names[];

GF_DECLARE_KERNELS(gf_colormap);

/* `map` indexes the names. Without a range, it spans the image's finite values. */
bool gf_plan_colormap(gf_plan *plan, int map, const gf_range *range, gf_error *err);

/* Halving first keeps the differences finite. NaN, as from a range of no width, gives 0. */
GF_INLINE uint32_t gf_palette_index(float value, gf_range range)
{
    const float share = (value / 2 - range.low / 2) / (range.high / 2 - range.low / 2);
    return gf_sample_of(share * (GF_PALETTE_SIZE - 1), GF_U8);
}

GF_END_C

#endif
