/*
 * A step that reduces each row of a float image to a tally of its finite colour samples. Tallies
 * add up to the same in any order.
 */
#ifndef GF_FILTERS_TALLY_H
#define GF_FILTERS_TALLY_H

#include "filters/stats/stats.h"

GF_BEGIN_C

typedef struct gf_range_tally {
    int64_t count;
    int64_t midtones;         /* strictly between 0 and 1 */
    int64_t far;              /* see gf_is_far() */
    int32_t min, max;         /* as gf_sort_key() */
    int32_t far_min, far_max; /* the same, of the far samples */
} gf_range_tally;

GF_DECLARE_KERNELS(gf_tally);

/* Each of its output rows is one gf_range_tally. */
gf_step gf_tally_step(gf_shape in);

/* Outside 0 to 1 by that range's whole width, and so more than an overshoot. */
GF_INLINE bool gf_is_far(float value)
{
    return (value <= -1.0f) | (value >= 2.0f);
}

GF_INLINE gf_range_tally gf_empty_tally(void)
{
    const gf_range_tally tally = {0, 0, 0, INT32_MAX, INT32_MIN, INT32_MAX, INT32_MIN};
    return tally;
}

GF_INLINE void gf_tally_merge(gf_range_tally *sum, const gf_range_tally *part)
{
    sum->count += part->count;
    sum->midtones += part->midtones;
    sum->far += part->far;
    sum->min = GF_MIN(sum->min, part->min);
    sum->max = GF_MAX(sum->max, part->max);
    sum->far_min = GF_MIN(sum->far_min, part->far_min);
    sum->far_max = GF_MAX(sum->far_max, part->far_max);
}

/* Pixels `first`, `first + step` and so on. */
GF_INLINE gf_range_tally gf_tally_pixels(const uint8_t *row, gf_shape shape, int first, int step)
{
    gf_range_tally tally = gf_empty_tally();
    for (int x = first; x < shape.width; x += step) {
        for (int c = 0; c < gf_colors(shape.layout); c++) {
            const float v = gf_load_value(row, x * gf_channels(shape.layout) + c, GF_F32);
            const int32_t key = gf_sort_key(v);
            const bool far = gf_is_far(v);
            const gf_range_tally one = {1,
                                        v > 0.0f && v < 1.0f,
                                        far,
                                        key,
                                        key,
                                        far ? key : INT32_MAX,
                                        far ? key : INT32_MIN};
            if (gf_is_counted(v))
                gf_tally_merge(&tally, &one);
        }
    }
    return tally;
}

GF_END_C

#endif
