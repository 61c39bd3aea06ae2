/* What the planners of both kinds of resampling do with tables of taps. */
#ifndef GF_FILTERS_RESIZE_TAPS_H
#define GF_FILTERS_RESIZE_TAPS_H

#include "filters/resize/resize.h"
#include "filters/tile.h"

/* Gives the step a table of this size, unless an int cannot count it. */
bool gf_add_taps_table(gf_step *step, int64_t size, gf_error *err);

/* Appends some outputs' taps to the tile's table. Their input starts at a multiple of `unit`. */
bool gf_cut_taps(gf_tile *tile, gf_axis *axis, gf_extent out, int unit, gf_extent *in,
                 gf_error *err);

GF_INLINE gf_rows gf_taps_rows(const void *table, gf_axis y, gf_rows out)
{
    const gf_taps *last = gf_taps_at(table, y, out.bottom - 1);
    return (gf_rows){gf_taps_at(table, y, out.top)->first, last->first + last->count};
}

GF_INLINE bool gf_axis_crops(gf_axis axis, int inputs, int outputs)
{
    return inputs - axis.scale * outputs >= 1;
}

GF_INLINE double gf_filter_radius(gf_resize_filter filter)
{
    return filter == GF_LANCZOS3 ? 3
           : filter == GF_CUBIC  ? 2
           : filter == GF_LINEAR ? 1
           : filter == GF_AREA   ? 0.5
                                 : 0;
}

#endif
