/* Lays images out in a grid, as one image. */
#ifndef GF_WORKFLOWS_MONTAGE_MONTAGE_H
#define GF_WORKFLOWS_MONTAGE_MONTAGE_H

#include "workflows/montage/request.h"

bool gf_run_montage(gf_context *context, const gf_montage *montage, gf_shape *written,
                    gf_usage *usage, gf_error *err);

#endif
