/*
 * Filters a stream's frames with one plan. Three threads each take a whole frame through reading,
 * filtering and writing, in turn, so that all three go on at once.
 */
#ifndef GF_ENGINE_SESSION_FRAMES_H
#define GF_ENGINE_SESSION_FRAMES_H

#include "engine/exec/render.h"
#include "engine/session/choice.h"

typedef struct gf_frames {
    gf_context *context;
    gf_plan *plan;
    gf_reader *reader; /* at the start of a frame that the plan suits */
    gf_writer *writer; /* at the end of one */
    gf_choice choice;

    /* These change as it runs. */
    gf_device *device; /* the caller closes it; NULL while auto has none */
    gf_error *warning; /* empty, or why auto gave up on the GPU */
    gf_times *times;
    bool more; /* it stopped at a frame of another shape */
} gf_frames;

/* Whether the plan's frames are small enough to be held whole. */
bool gf_frames_suit(const gf_plan *plan, gf_shape input);

/* Goes on until the stream ends or its frames change shape. */
bool gf_frames_run(gf_frames *frames, gf_error *err);

#endif
