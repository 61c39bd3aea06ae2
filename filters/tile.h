/* Cuts a step into tiles: steps of their own, which take a part of the image for all of it. */
#ifndef GF_FILTERS_TILE_H
#define GF_FILTERS_TILE_H

#include "core/memory.h"
#include "core/step.h"

/* The pixels from `start` up to, but not including, `end` in one direction. */
typedef struct gf_extent {
    int start, end;
} gf_extent;

typedef struct gf_patch {
    gf_extent x, y;
} gf_patch;

/*
 * It starts out zeroed, and may be cut again and again. A step's tile() finds all three patches set
 * to the one that is wanted. It names the input that this needs, may widen `out`, and makes the
 * step's arguments and table count from the tile's corner.
 */
struct gf_tile {
    gf_step step;
    gf_patch in;   /* of the whole input; what lies beyond an edge wraps around, once at most */
    gf_patch with; /* of the whole second input */
    gf_patch out;  /* of the whole output */
    gf_buffer args, table;
};

/*
 * A step without a tile() is taken for a window, if it keeps the size and reads only its halo: it
 * reaches as far across as down, and ignores where a pixel lies.
 */
bool gf_can_tile(const gf_step *step);

/* Makes a tile that gives at least this patch of the step's output. Free it even after an error. */
bool gf_tile_cut(gf_tile *tile, const gf_step *step, gf_patch out, gf_error *err);
void gf_tile_free(gf_tile *tile);

/* Gives the tile a copy of its step's arguments, to change. */
void *gf_tile_own_args(gf_tile *tile, size_t size, gf_error *err);

/* Widens all patches by `reach` across and the halo down, and starts them at multiples of `unit`.
 */
void gf_tile_window(gf_tile *tile, int reach, int unit);

/* The part of an extent within 0 to `size`; at least one pixel, even if it lies outside. */
GF_INLINE gf_extent gf_extent_within(int start, int end, int size)
{
    const int first = GF_CLAMP(start, 0, size - 1);
    return (gf_extent){first, GF_CLAMP(end, first + 1, size)};
}

GF_INLINE int gf_length(gf_extent extent)
{
    return extent.end - extent.start;
}

GF_INLINE gf_shape gf_patch_shape(gf_shape whole, gf_patch patch)
{
    return (gf_shape){gf_length(patch.x), gf_length(patch.y), whole.layout, whole.depth};
}

#endif
