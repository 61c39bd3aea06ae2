/* Compares two image files, and draws the difference. The result is the same on every device. */
#ifndef GF_WORKFLOWS_COMPARE_COMPARE_H
#define GF_WORKFLOWS_COMPARE_COMPARE_H

#include "workflows/compare/comparison.h"

/*
 * False is an error, such as an unreadable file, and never a verdict. Any number of threads may
 * call this on one context, even from its pool. Files of one frame are always both decoded, so a
 * caller that expects equal bytes should look for those first.
 */
bool gf_compare_files(gf_context *context, const gf_compare_job *job, gf_comparison *result,
                      gf_error *err);

#endif
