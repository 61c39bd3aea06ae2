/* Reads files to their ends without comparing pixels. Errors name the file. */
#ifndef GF_WORKFLOWS_COMPARE_CHECK_H
#define GF_WORKFLOWS_COMPARE_CHECK_H

#include "workflows/compare/comparison.h"

/* False too if either cannot be read. */
bool gf_same_bytes(const char *a, const char *b);

/* Fails if a frame or band that would be compared cannot be decoded. Tells the first's upright
 * shape. */
bool gf_check_image(const char *path, const gf_input_options *options, gf_shape *shape,
                    gf_error *err);

/*
 * The result of comparing two files that have the same bytes. Copies of a damaged file are equal
 * too, so one of them is still checked. The job's picture is not touched.
 */
bool gf_compare_copies(gf_context *context, const gf_compare_job *job, gf_comparison *result,
                       gf_error *err);

#endif
