/*
 * Stacks with one directory, as ImageJ writes those over 4 GiB and tifffile its truncated ones. The
 * description counts the frames, whose pixels follow those of the first.
 */
#ifndef GF_IO_TIFF_STACK_H
#define GF_IO_TIFF_STACK_H

#include "io/tiff/handle.h"

/* For a handle at a file's only directory. Any other such file has one frame. */
bool gf_tiff_find_stack(const gf_tiff *tiff, int frame, int *frames, gf_tiff_shift *shift,
                        gf_error *err);

#endif
