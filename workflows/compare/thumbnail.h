/* A small PNG that stands for a picture in a list. */
#ifndef GF_WORKFLOWS_COMPARE_THUMBNAIL_H
#define GF_WORKFLOWS_COMPARE_THUMBNAIL_H

#include "workflows/compare/comparison.h"

/*
 * Adds steps to `plan` and runs it. The thumbnail shows the largest of the changes or, if there is
 * none, the top of the picture, which tells most about a long page.
 */
bool gf_write_thumbnail(gf_context *context, gf_plan *plan, gf_source source,
                        const gf_change *changes, int change_count, const char *path,
                        gf_error *err);

#endif
