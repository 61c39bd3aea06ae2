/* What --lossless promises: the output has the result's very samples, or a JPEG's coefficients. */
#ifndef GF_ENGINE_SESSION_LOSSLESS_H
#define GF_ENGINE_SESSION_LOSSLESS_H

#include "engine/session/replace.h"
#include "io/jpeg/transform.h"

/* Whether the job goes from JPEG to JPEG, and only crops, mirrors and turns. If so, tells how. */
bool gf_find_transform(const gf_job *job, const gf_outline *outline, gf_jpeg_transform *transform);

/* For a job that is not such a transform. Fails if storing the result as `stored` loses anything.
 */
bool gf_check_lossless(const gf_outline *outline, const gf_write_options *options, gf_shape stored,
                       gf_error *err);

/* Once the output is planned: fails if its colours are converted though the job does not ask. */
bool gf_check_lossless_colours(const gf_job *job, const gf_outline *outline,
                               const gf_write_options *options, gf_shape stored, gf_error *err);

/* Decodes an `unread` input for its verdict on damage, and writes the transformed file. */
bool gf_write_transformed(gf_context *context, gf_reader *reader, bool unread,
                          const gf_jpeg_transform *transform, const gf_metadata *metadata,
                          gf_writer *writer, gf_error *err);

#endif
