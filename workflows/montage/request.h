/* What a montage is asked to do. */
#ifndef GF_WORKFLOWS_MONTAGE_REQUEST_H
#define GF_WORKFLOWS_MONTAGE_REQUEST_H

#include "engine/session/job.h"

typedef struct gf_montage {
    gf_job job; /* the output, and the options for all files */
    const char *const *inputs;
    int count;
    int columns;                 /* 0 for about as many as there are rows */
    int cell_width, cell_height; /* that each image is resized to fit; 0 for none */
    int gap, gravity;
    bool labels;
} gf_montage;

#endif
