/* What a split is asked to do. */
#ifndef GF_WORKFLOWS_SPLIT_REQUEST_H
#define GF_WORKFLOWS_SPLIT_REQUEST_H

#include "engine/session/job.h"

typedef struct gf_split {
    gf_job job; /* with an empty chain; its output is a template */
    int width, height, overlap;
    bool overwrite; /* replace files that gpufilter did not write */
} gf_split;

#endif
