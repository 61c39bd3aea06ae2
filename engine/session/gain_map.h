/* Takes a JPEG's gain map through a plan's geometry, so that an HDR photograph stays one. */
#ifndef GF_ENGINE_SESSION_GAIN_MAP_H
#define GF_ENGINE_SESSION_GAIN_MAP_H

#include "engine/session/job.h"
#include "io/jpeg/transform.h"

/* What a job does to the picture that a map belongs to. */
typedef struct gf_photograph {
    const gf_job_setup *setup;
    gf_shape full; /* before any scaled decoding */
    const gf_plan *plan;
    const gf_jpeg_transform *transform; /* if that does the plan's work; or NULL */
} gf_photograph;

/*
 * After gf_plan_output(), adds the map and its announcements to the metadata, which the options
 * borrow. A map shows the picture, so it is left behind by a plan that does more than move pixels,
 * as a blur might to hide them.
 */
bool gf_follow_gain_map(gf_photograph photograph, gf_metadata *metadata, gf_write_options *options,
                        gf_error *err);

#endif
