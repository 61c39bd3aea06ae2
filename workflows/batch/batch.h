/* One chain over many files, resumably. docs/batch.md describes what it does. */
#ifndef GF_WORKFLOWS_BATCH_BATCH_H
#define GF_WORKFLOWS_BATCH_BATCH_H

#include "workflows/batch/request.h"

/* Fails only if the work cannot start; files that fail are reported and counted. */
bool gf_run_batch(gf_context *context, const gf_batch *batch, gf_batch_totals *totals,
                  gf_error *err);

#endif
