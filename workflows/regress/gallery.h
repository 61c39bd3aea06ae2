/* A report's directory, and the pictures in it: PNG files, which any browser shows. */
#ifndef GF_WORKFLOWS_REGRESS_GALLERY_H
#define GF_WORKFLOWS_REGRESS_GALLERY_H

#include "workflows/regress/suite.h"

#define GF_REPORT_PAGE "index.html"
#define GF_PICTURES_DIRECTORY "gpufilter-pictures"

/* A page of ours has this within its first kilobyte. */
#define GF_REPORT_MARK "<meta name=\"generator\" content=\"gpufilter regress\">"

extern const char *const gf_side_names[GF_SIDES];

/* Makes the directory, or removes an earlier report from it. Refuses someone else's page. */
bool gf_gallery_open(const char *report, gf_error *err);

/* Writes a failing case's pictures, other than the diff and thumbnail that a comparison draws. */
bool gf_gallery_add(gf_context *context, const gf_suite *suite, const gf_case *c, gf_error *err);

/*
 * `role` is a side's name, "diff" or "thumbnail". What is added to `report` is made from a hash, so
 * it is safe in a URL and in any CI system's archive, whatever the image is called.
 */
const char *gf_picture_path(gf_path *path, const char *report, const gf_case *c, const char *role);

#endif
