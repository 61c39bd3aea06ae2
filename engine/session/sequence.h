/*
 * A job's way through the frames of its input: into one file of pages or an animation, or into a
 * file each. Every frame is planned and run as a single image is, so only a few are ever held.
 */
#ifndef GF_ENGINE_SESSION_SEQUENCE_H
#define GF_ENGINE_SESSION_SEQUENCE_H

#include "engine/session/replace.h"
#include "io/fs/paths.h"

typedef struct gf_sequence {
    gf_job job;          /* for the current frame */
    const gf_job *whole; /* as it was given */
    gf_frame_kind kind;  /* of the one output; GF_NO_FRAMES if each frame has its own */
    int frame;           /* of all so far, from 0 */
    int input;           /* how many of the joined ones have been opened */
    gf_path output;
    gf_chain chain;    /* with trim's result settled for all frames; it borrows all but the array */
    gf_buffer profile; /* the first frame's, which an animation has throughout */
    bool rewrites;     /* some frame changes, so none is left untouched */
    gf_replaced_frames replaced;
} gf_sequence;

/* The job's options for reading, with the frames and bands that its output can take. */
gf_read_options gf_options_for_frames(const gf_job *job, const gf_format *format);

/*
 * Once the first input is open, sets `all_frames`, and gives the setup a sequence if it needs one.
 * Its job is then the sequence's. End it even after an error.
 */
bool gf_sequence_begin(gf_job_setup *setup, gf_error *err);
void gf_sequence_end(gf_job_setup *setup);

/* After the setup's reader has been opened afresh. */
void gf_sequence_rewind(gf_sequence *q);

/* Whether the frames go into one file. */
GF_INLINE bool gf_shares_file(const gf_job_setup *setup)
{
    return setup->sequence && setup->sequence->kind != GF_NO_FRAMES;
}

GF_INLINE bool gf_animates(const gf_job_setup *setup)
{
    return gf_shares_file(setup) && setup->sequence->kind != GF_PAGES;
}

/* In an animation, only an APNG's frames share a palette, and only an APNG can keep that. */
bool gf_may_keep_palette(const gf_job_setup *setup);

gf_timing gf_frame_timing(const gf_job_setup *setup);

/* Moves the setup's reader on, if there are `more` frames. `written` are the last one's options. */
bool gf_sequence_advance(gf_job_setup *setup, const gf_write_options *written, bool *more,
                         gf_error *err);

#endif
