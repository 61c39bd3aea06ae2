/* What OpenCV does not tell, or tells too late: size, orientation, damage, and what it misreads. */
#ifndef GF_IO_OPENCV_INSPECT_H
#define GF_IO_OPENCV_INSPECT_H

#include "io/decoder.h"

/*
 * Looks at the whole `file` before OpenCV does, and may amend it so that OpenCV reads it right.
 * Sets the reader's orientation, `beyond_opencv` and, where the header tells, a shape whose sides
 * and alpha OpenCV's result must have.
 */
bool gf_opencv_inspect(gf_reader *reader, gf_buffer *file, gf_error *err);

#endif
