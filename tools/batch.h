/* Runs a batch and prints its progress, for `gpufilter batch` and for `-o DIR`. */
#ifndef GF_TOOLS_BATCH_H
#define GF_TOOLS_BATCH_H

#include "tools/command.h"
#include "workflows/batch/request.h"

/* `batch` has its chain, inputs and destination; the call's options give the rest. */
bool run_batch(const invocation *call, const gf_batch *batch, gf_error *err);

#endif
