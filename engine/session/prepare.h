/* From a job's open input to its plan, and to all that its writer needs. Nothing is written yet. */
#ifndef GF_ENGINE_SESSION_PREPARE_H
#define GF_ENGINE_SESSION_PREPARE_H

#include "engine/chain/output_metadata.h"
#include "engine/session/lossless.h"

typedef struct gf_prepared {
    gf_plan plan;
    gf_write_options options;
    gf_shape stored;
    gf_output_metadata output;
    bool untouched; /* the output is the input, and would not change */
    bool coded;     /* `transform` does the plan's work, on a JPEG's coefficients */
    gf_jpeg_transform transform;
} gf_prepared;

/*
 * Fails if the job would lose part of a file that it replaces. `reader` is NULL if the chain
 * generates its image. The result must be freed even after an error.
 */
bool gf_prepare(gf_context *context, const gf_job *job, gf_reader *reader, const gf_format *format,
                bool all_frames, gf_prepared *prepared, gf_error *err);
void gf_prepared_free(gf_prepared *prepared);

#endif
