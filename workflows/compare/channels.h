/* Reads a frame again, and compares channels one by one as grey images. */
#ifndef GF_WORKFLOWS_COMPARE_CHANNELS_H
#define GF_WORKFLOWS_COMPARE_CHANNELS_H

#include "workflows/compare/cursor.h"
#include "workflows/compare/frame.h"

/* Adds pairs of bands, one from each file's list, and sets `differs` for those that do. */
bool gf_compare_planes(gf_frame *f, const gf_cursor files[2], const int *const bands[2], int count,
                       bool *differs, gf_error *err);

/* The same for TIFF's masks. In a file that has none, every pixel is valid. */
bool gf_compare_masks(gf_frame *f, const gf_cursor files[2], bool *differs, gf_error *err);

/*
 * Floats hold 24 bits of a sample. If both files have wider ones and the metric is exact, this adds
 * the rest of the pictures' bits. gf_compare_planes() does the same for its bands.
 */
bool gf_compare_remainders(gf_frame *f, const gf_cursor files[2], gf_error *err);

/* How many more times the file must be read for those bits. */
int gf_remainder_count(const gf_cursor *file);

#endif
