/*
 * The CPU's running box. Column sums move down the band, gaining a row and losing a row. Across, a
 * window's sum is the difference of two prefix sums, which may therefore wrap around.
 */
#ifndef GF_FILTERS_BOX_RUNNING_H
#define GF_FILTERS_BOX_RUNNING_H

#include "core/memory.h"
#include "filters/box/box.h"
#include "filters/rows.h"

/* Rows in the call's scratch. */
typedef struct gf_box_rows {
    void *padded; /* radius + 1 items, then the columns, then radius items */
    void *columns;
    void *spare; /* as long as all that */
    void *zeros;
    size_t plane; /* bytes from one plane of `padded` or `spare` to the next */
} gf_box_rows;

GF_INLINE gf_box_rows gf_box_lay_out(const gf_call *call, size_t item_bytes, int planes)
{
    const int radius = call->step->halo;
    const size_t before = GF_ROUND_UP((radius + 1) * item_bytes, GF_CACHE_LINE);
    const size_t plane =
        before + GF_ROUND_UP((call->in.shape.width + radius) * item_bytes + 16, GF_CACHE_LINE);
    uint8_t *scratch = call->scratch;
    return (gf_box_rows){scratch + before - (radius + 1) * item_bytes, scratch + before,
                         scratch + planes * plane, scratch + 2 * planes * plane, plane};
}

/* The rows that enter and leave the window as it moves to row `y`, from 2 radius above the band. */
typedef struct gf_box_move {
    const uint8_t *gained, *lost;
} gf_box_move;

GF_INLINE gf_box_move gf_box_move_to(const gf_call *call, int y, void *zeros)
{
    const int radius = call->step->halo;
    return (gf_box_move){gf_row_or_zeros(call, y + radius, zeros),
                         y > call->out.top ? gf_row_or_zeros(call, y - radius - 1, zeros) : zeros};
}

/* Clears the sums and the row of zeros. */
GF_INLINE void gf_box_clear(const gf_call *call, gf_box_rows rows)
{
    memset(call->scratch, 0,
           (uint8_t *)rows.zeros - (uint8_t *)call->scratch + gf_row_bytes(call->in.shape));
}

/* For bytes whose sums fit 32 bits, at a radius above 0. */
gf_kernel GF_ISA_NAME(gf_box_bytes);

gf_kernel GF_ISA_NAME(gf_box_floats);

#endif
