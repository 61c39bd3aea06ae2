/* Where an image's tiles lie, and what their files are called. Tiles count in reading order. */
#ifndef GF_WORKFLOWS_SPLIT_GRID_H
#define GF_WORKFLOWS_SPLIT_GRID_H

#include "filters/tile.h"
#include "io/fs/paths.h"
#include "workflows/split/request.h"

typedef struct gf_grid {
    const gf_split *split;
    gf_shape image; /* upright */
    int columns, rows;
} gf_grid;

/* Before the input is opened. */
bool gf_check_tile_template(const gf_split *split, gf_error *err);

/* Also fails if tiles would share a name, or replace a file that must stay. */
bool gf_grid_make(gf_grid *grid, const gf_split *split, gf_shape image, gf_error *err);

gf_patch gf_grid_tile(const gf_grid *grid, int index);
bool gf_tile_path(const gf_split *split, gf_patch tile, gf_path *path, gf_error *err);

#endif
