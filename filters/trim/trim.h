/*
 * Finds where a picture's content lies. The scan's output has a pixel for each segment of each row:
 * two 16-bit numbers, where content starts and ends within the segment. Both are 0 if there is
 * none.
 */
#ifndef GF_FILTERS_TRIM_H
#define GF_FILTERS_TRIM_H

#include "filters/plan.h"

GF_BEGIN_C

enum { GF_TRIM_SEGMENT = 2048 }; /* pixels */

/* The values that count as blank, for each channel. A NaN as `low` stands for NaN alone. */
typedef struct gf_trim_args {
    float low[4], high[4];
} gf_trim_args;

GF_DECLARE_KERNELS(gf_trim_scan);

/* `corner` is a pixel of the plan's shape, and `tolerance` is on the scale of 0 to 1. */
bool gf_plan_trim_scan(gf_plan *plan, const void *corner, double tolerance, gf_error *err);

GF_INLINE bool gf_is_content(const void *row, ptrdiff_t x, const gf_trim_args *args, gf_depth depth,
                             int channels)
{
    bool blank = true;
    for (int c = 0; c < channels; c++) {
        const float value = gf_load_value(row, x * channels + c, depth);
        const bool both_nan = depth == GF_F32 && (value != value) & (args->low[c] != args->low[c]);
        blank &= ((value >= args->low[c]) & (value <= args->high[c])) | both_nan;
    }
    const bool hidden =
        channels % 2 == 0 && gf_load_value(row, x * channels + channels - 1, depth) == 0;
    return !(blank | hidden);
}

GF_INLINE int gf_segment_length(gf_shape in, int segment)
{
    return GF_MIN(in.width - segment * GF_TRIM_SEGMENT, GF_TRIM_SEGMENT);
}

GF_INLINE const uint8_t *gf_segment(const gf_view *in, int segment, int y)
{
    return gf_row(in, y) + (ptrdiff_t)segment * GF_TRIM_SEGMENT * gf_pixel_bytes(in->shape);
}

GF_INLINE void gf_store_span(const gf_view *out, int segment, int y, int start, int end)
{
    gf_store(gf_row(out, y), 2 * segment, GF_U16, start < end ? start : 0);
    gf_store(gf_row(out, y), 2 * segment + 1, GF_U16, start < end ? end : 0);
}

GF_END_C

#endif
