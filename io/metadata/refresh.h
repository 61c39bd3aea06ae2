/* Selects an input's metadata, and brings it up to date for the image that was made from it. */
#ifndef GF_IO_METADATA_REFRESH_H
#define GF_IO_METADATA_REFRESH_H

#include "io/contents.h"

typedef struct gf_changes {
    int width, height;       /* of the result */
    int orientation;         /* the input's */
    bool upright;            /* that orientation was applied */
    bool transposed;         /* rows became columns */
    bool moved;              /* the picture was cropped, mirrored or turned */
    double x_scale, y_scale; /* the result's pixels for each of the input's, along its own axes */
    bool altered;            /* a preview of the input no longer shows the result */
    bool now_srgb;           /* the colours were converted */

    gf_keep keep;
    gf_part_set stored; /* what the output's format holds */
} gf_changes;

/*
 * Fills in all of `out` but its colour space and position, which the caller follows through the
 * changes. Its `omitted` names anything but a preview that had to go because it would be wrong.
 */
bool gf_metadata_refresh(gf_metadata *out, const gf_metadata *in, const gf_changes *changes,
                         gf_error *err);

/* The part of that for XMP, once `out` has its orientation, IPTC and text. */
bool gf_refresh_xmp(gf_metadata *out, const gf_metadata *in, const gf_changes *changes,
                    gf_error *err);

#endif
