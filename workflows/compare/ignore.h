/* The pixels that --ignore and --mask leave out. */
#ifndef GF_WORKFLOWS_COMPARE_IGNORE_H
#define GF_WORKFLOWS_COMPARE_IGNORE_H

#include "workflows/compare/pair.h"

/*
 * Makes marks of the given shape that are GF_MARK_IGNORED or GF_MARK_SAME; or no image, if the job
 * ignores nothing. `ignored` is empty, or an earlier frame's, which stays if it fits. The caller
 * frees it even after an error.
 */
bool gf_map_ignored(gf_context *context, const gf_compare_job *job, const gf_pair *pair,
                    gf_shape shape, gf_view *ignored, gf_error *err);

/* Fills a band with the marks of equal rows. It needs the whole map, `ignored`, only for a mask. */
void gf_mark_equal(const gf_compare_options *options, const gf_view *ignored, const gf_view *band);

/* Lays a row of them over a metric's. */
void gf_mark_ignored(uint8_t *restrict marks, const uint8_t *ignored, int count);

/* Copies the ignored pixels of one image into another of its shape. */
void gf_copy_ignored(const gf_view *to, const gf_view *from, const gf_view *ignored);

#endif
