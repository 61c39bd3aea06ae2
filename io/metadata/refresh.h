/* Brings an input's metadata up to date for the image that was made from it. */
#ifndef GF_IO_METADATA_REFRESH_H
#define GF_IO_METADATA_REFRESH_H

#include "io/metadata.h"

typedef struct gf_changes {
    int width, height; /* of the result */
    int orientation;   /* the input's */
    bool upright;      /* that orientation was applied */
    bool transposed;   /* rows became columns */
    bool altered;      /* a preview of the input no longer shows the result */
    bool now_srgb;     /* the colours were converted */
} gf_changes;

/* Fills in all of `out` but its profile, which the caller follows through the changes. */
bool gf_metadata_refresh(gf_metadata *out, const gf_metadata *in, const gf_changes *changes,
                         gf_error *err);

#endif
