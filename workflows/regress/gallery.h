/* The pictures in a report: PNG files, which any browser shows. */
#ifndef GF_WORKFLOWS_REGRESS_GALLERY_H
#define GF_WORKFLOWS_REGRESS_GALLERY_H

#include "workflows/regress/suite.h"

extern const char *const gf_side_names[GF_SIDES];

/* Where a comparison is to draw the case's diff picture or thumbnail; NULL without a report. */
const char *gf_gallery_draft(gf_path *path, const gf_suite *suite, const gf_case *c, gf_role role);

/* Writes a failing case's other pictures, and sets its `pictures`. */
bool gf_gallery_add(gf_context *context, const gf_suite *suite, gf_case *c, gf_error *err);

/* Removes the drafts of a case that turned out to be an error. */
void gf_gallery_discard(const gf_suite *suite, const gf_case *c);

#endif
