/* Compares one frame of two files. A pixel differs if it does in the picture or in any band. */
#ifndef GF_WORKFLOWS_COMPARE_FRAME_H
#define GF_WORKFLOWS_COMPARE_FRAME_H

#include "workflows/compare/metrics.h"
#include "workflows/compare/pair.h"

/* What lasts from one frame to the next. */
typedef struct gf_compare_run {
    gf_context *context;
    const gf_compare_job *job;
    gf_comparison *total;
    gf_view ignored; /* no image if nothing is */
    gf_session *session;
} gf_compare_run;

typedef struct gf_frame {
    gf_compare_run *run;
    gf_pair pair;  /* the pictures */
    gf_view marks; /* large enough for both */
    gf_comparison result;
    bool lacks_band; /* which fails it, whatever the limits */
    bool may_have_moved;
} gf_frame;

/*
 * Loads the pictures, and compares them if they are `alike`: made of corresponding bands. One
 * source may be empty. Close the frame even after an error.
 */
bool gf_frame_open(gf_frame *f, gf_compare_run *run, const gf_source sources[2], bool alike,
                   gf_error *err);
void gf_frame_close(gf_frame *f);

/* Runs the metrics where a pair overlaps. The caller frees the SSIM image, even after an error. */
bool gf_mark_overlap(gf_compare_run *run, const gf_pair *pair, gf_view marks, gf_metric_images *m,
                     gf_error *err);

/* Compares two more images, which have the pictures' sizes, and tells if any pixel differs. */
bool gf_frame_add(gf_frame *f, const gf_pair *pair, bool *differs, gf_error *err);

/* Sets the result's counts, regions and verdict. */
void gf_frame_conclude(gf_frame *f);

/* For a frame that has failed: finds moves, and writes the job's picture. */
bool gf_frame_show(gf_frame *f, gf_error *err);

#endif
