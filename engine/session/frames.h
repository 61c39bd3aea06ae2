/*
 * Filters a stream's frames with one plan. Three threads each take a whole frame through reading,
 * filtering and writing, in turn, so that all three go on at once.
 */
#ifndef GF_ENGINE_SESSION_FRAMES_H
#define GF_ENGINE_SESSION_FRAMES_H

#include "engine/session/job.h"

/* Whether the plan's frames are small enough to be held whole. */
bool gf_frames_suit(const gf_plan *plan, gf_shape input);

/*
 * The reader is at the start of a frame that the plan suits, and the writer at the end of one. It
 * goes on until the stream ends, or says that there are `more` frames, of another shape.
 */
bool gf_run_frames(const gf_job_setup *setup, gf_plan *plan, gf_writer *writer, bool *more,
                   gf_error *err);

#endif
