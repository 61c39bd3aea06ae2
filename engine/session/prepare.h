/*
 * From a job's open input to its plan, and to all that its writer needs. No file appears yet.
 *
 * An operation may inspect its input. The steps before it then run, their result is held in the
 * host's memory, and planning goes on from there.
 */
#ifndef GF_ENGINE_SESSION_PREPARE_H
#define GF_ENGINE_SESSION_PREPARE_H

#include "engine/chain/output_metadata.h"
#include "engine/session/lossless.h"
#include "engine/session/tees.h"
#include "io/band_set.h"

/* All but the setup starts out zeroed. */
typedef struct gf_prepared {
    gf_inspector inspector; /* first, since its run() gets its address */
    gf_job_setup setup;
    gf_plan plan;
    gf_source source; /* of the steps to come: the job's, or `held` */
    gf_view held;
    gf_write_options options;
    gf_palette palette; /* the options', if they have one */
    gf_band_set bands;  /* likewise, once further_bands.h has filled it */
    gf_shape stored;
    gf_output_metadata output;
    bool untouched; /* the output is the input, and would not change */
    bool reopens;   /* planning has stopped, to replay its inspections with an unread input */
    bool coded;     /* `transform` does the plan's work, on a JPEG's coefficients */
    gf_jpeg_transform transform;
    gf_tees tees;
} gf_prepared;

/*
 * Fails if the job would lose part of a file that it replaces. It may be called again for another
 * frame. The result must be freed even after an error, which keeps its setup.
 */
bool gf_prepare(gf_prepared *prepared, gf_error *err);
void gf_prepared_free(gf_prepared *prepared);

/* The steps that no inspection has run. They are borrowed from the plan. */
gf_plan gf_steps_to_come(const gf_prepared *prepared);

#endif
