/* Sends a planned job to its device. That is where auto chooses, and falls back to the CPU. */
#ifndef GF_ENGINE_SESSION_DISPATCH_H
#define GF_ENGINE_SESSION_DISPATCH_H

#include "engine/session/prepare.h"

/* One try at a job. */
typedef struct gf_attempt {
    gf_context *context;
    const gf_job *job;
    gf_report *report;
    gf_reader *reader;
    gf_writer *writer;
    gf_prepared prepared;
    bool stream; /* every frame of the input is wanted */

    gf_device *device; /* once one has been opened */
    gf_view decoded;   /* the whole input, while auto tries the GPU */
    bool redo;         /* the GPU failed half way, and the CPU can start again */
} gf_attempt;

/* Takes the current image from the reader to the writer. */
bool gf_dispatch_image(gf_attempt *s, gf_error *err);

/* The same for it and all that follow with its shape. `more` says whether another shape does. */
bool gf_dispatch_frames(gf_attempt *s, bool *more, gf_error *err);

#endif
