/* Lays images out in a grid, as one image. */
#ifndef GF_WORKFLOWS_MONTAGE_MONTAGE_H
#define GF_WORKFLOWS_MONTAGE_MONTAGE_H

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

bool gf_run_montage(gf_context *context, const gf_montage *montage, gf_shape *written,
                    gf_usage *usage, gf_error *err);

#endif
