/* The bands, layers and mask that a frame has besides its picture, compared as grey images. */
#ifndef GF_WORKFLOWS_COMPARE_BANDS_H
#define GF_WORKFLOWS_COMPARE_BANDS_H

#include "workflows/compare/cursor.h"
#include "workflows/compare/frame.h"

/*
 * True if the files have equally many bands, not all named, but make their pictures of different
 * ones, as a TIFF and an array may. All bands then pair by number, and the pictures are not
 * compared.
 */
bool gf_bands_pair_by_number(const gf_cursor files[2]);

/* Adds them to an open frame, and lists those that differ in its result. */
bool gf_compare_bands(gf_frame *f, gf_cursor files[2], gf_error *err);

#endif
