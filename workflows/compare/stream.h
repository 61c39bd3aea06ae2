/* Compares a large frame band by band as its files decode, with the results of frame.h. */
#ifndef GF_WORKFLOWS_COMPARE_STREAM_H
#define GF_WORKFLOWS_COMPARE_STREAM_H

#include "workflows/compare/cursor.h"
#include "workflows/compare/frame.h"

/* For the files' first frame, before it is read. */
bool gf_can_stream(const gf_compare_run *run, const gf_cursor files[2]);

/*
 * Opens and concludes the frame, which the caller closes even after an error. Unless it is `done`,
 * it fails, and must be read again whole for its moves and picture.
 */
bool gf_stream_frame(gf_frame *f, gf_compare_run *run, const gf_cursor files[2], bool *done,
                     gf_error *err);

#endif
