/* Splits a batch among processes that never talk to each other. */
#ifndef GF_WORKFLOWS_BATCH_SHARD_H
#define GF_WORKFLOWS_BATCH_SHARD_H

#include <stdint.h>

#include "core/error.h"

/* All zero is the whole batch, as 0 of 1 is. */
typedef struct gf_shard {
    int64_t index, count;
} gf_shard;

/* Parses "I/N", or "auto", which reads what Slurm or MPI put in the environment. */
bool gf_parse_shard(const char *text, gf_shard *shard, gf_error *err);

/* `input` is relative to the source. */
bool gf_shard_owns(gf_shard shard, const char *input);

#endif
