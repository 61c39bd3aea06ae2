/* What OpenCV does not tell, or tells too late: size, orientation, damage, and what it misreads. */
#ifndef GF_IO_OPENCV_INSPECT_H
#define GF_IO_OPENCV_INSPECT_H

#include "io/decoder.h"

/*
 * Looks at the whole `file` before OpenCV does, and may amend it so that OpenCV reads it right.
 * Sets the reader's info and `beyond_opencv`; OpenCV's result must have that shape's sides and
 * alpha. Sets `bits` if OpenCV will leave samples of so many unscaled.
 */
bool gf_opencv_inspect(gf_reader *reader, gf_buffer *file, int *bits, gf_error *err);

#endif
