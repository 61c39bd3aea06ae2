/* Where a montage's images and labels go. */
#ifndef GF_WORKFLOWS_MONTAGE_LAYOUT_H
#define GF_WORKFLOWS_MONTAGE_LAYOUT_H

#include "filters/tile.h"
#include "workflows/montage/request.h"

typedef struct gf_cell {
    gf_shape shape; /* of the image, upright and resized */
    gf_patch image, label;
    double font_size;
} gf_cell;

/*
 * Fills in the cells from their shapes. A column is as wide as its widest image, and a row as tall
 * as its tallest. The sheet gets the richest of their layouts and depths.
 */
bool gf_lay_out(const gf_montage *montage, gf_cell *cells, gf_shape *sheet, gf_error *err);

#endif
