/*
 * One of several files that come from an image: a tee's, a tile. It gets the profile, metadata and
 * samples that a job would give it, whose plan ended where the branch leaves.
 */
#ifndef GF_ENGINE_SESSION_BRANCH_H
#define GF_ENGINE_SESSION_BRANCH_H

#include "engine/chain/output_metadata.h"
#include "engine/session/job.h"

/* Whether a field's values themselves go to it, rather than their colours. */
bool gf_is_float_format(const gf_format *format);

/* It starts out zeroed, and is freed even after an error. */
typedef struct gf_branch {
    gf_plan plan; /* from the trunk's result to the writer's rows */
    gf_write_options options;
    gf_shape stored;
    gf_output_metadata output;
} gf_branch;

/*
 * `trunk` leads from the setup's reader, if it has one, and is not yet fused. It stays as it is,
 * and so does the reader. `full` is the input's shape before any scaled decoding.
 */
bool gf_branch_plan(gf_branch *branch, const gf_job_setup *setup, const gf_plan *trunk,
                    gf_shape full, gf_error *err);
void gf_branch_free(gf_branch *branch);

/* Plans a branch, and writes the job's output from `image`, which holds the trunk's result. */
bool gf_write_branch(const gf_job_setup *setup, const gf_plan *trunk, gf_view image, gf_error *err);

#endif
