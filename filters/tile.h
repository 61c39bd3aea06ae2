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

/* It starts out zeroed, and may be cut again and again. */
typedef struct gf_tile {
    gf_step step;
    gf_patch in;   /* of the whole input; what lies beyond an edge wraps around, once at most */
    gf_patch with; /* of the whole second input */
    gf_patch kept; /* of the tile's own output: the pixels that were asked for */
    gf_buffer args, table;
} gf_tile;

/*
 * A step that tile.c does not know is taken for a window: it keeps the size, reaches as far across
 * as its halo does down, and ignores where a pixel lies. Comparisons' steps are never tiled.
 */
bool gf_can_tile(const gf_step *step);

/* Makes the tile that gives a patch of the step's output. Free it even after an error. */
bool gf_tile_cut(gf_tile *tile, const gf_step *step, gf_patch out, gf_error *err);
void gf_tile_free(gf_tile *tile);

GF_INLINE int gf_length(gf_extent extent)
{
    return extent.end - extent.start;
}

GF_INLINE gf_shape gf_patch_shape(gf_shape whole, gf_patch patch)
{
    return (gf_shape){gf_length(patch.x), gf_length(patch.y), whole.layout, whole.depth};
}

#endif
