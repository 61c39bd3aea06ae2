/* Makes one animation, or one TIFF of pages, of all the frames of some files. */
#ifndef GF_WORKFLOWS_JOIN_JOIN_H
#define GF_WORKFLOWS_JOIN_JOIN_H

#include "engine/session/job.h"

/* The job has no chain, and its first input is still among the joined ones. */
bool gf_run_join(gf_context *context, const gf_job *job, gf_report *report, gf_error *err);

#endif
