/* The file that shows a difference. It carries a signature, by which a later run knows it. */
#ifndef GF_WORKFLOWS_COMPARE_PICTURE_H
#define GF_WORKFLOWS_COMPARE_PICTURE_H

#include "workflows/compare/pair.h"

/*
 * Before any work, refuses an unknown format, and a picture that would replace an input. Unless the
 * job may overwrite, it also refuses to replace an unsigned file, where the format can be signed.
 */
bool gf_check_picture(const gf_compare_job *job, gf_error *err);

bool gf_write_picture(gf_context *context, const gf_compare_job *job, const gf_pair *pair,
                      const gf_view *marks, gf_comparison *result, gf_error *err);

/* Removes the file if gf_write_picture() made it. Anything else stays, and is no error. */
bool gf_remove_picture(const char *path, gf_error *err);

#endif
