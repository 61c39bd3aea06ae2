/* A fingerprint of all that decides an output, besides its input and its name. */
#ifndef GF_WORKFLOWS_BATCH_RECIPE_H
#define GF_WORKFLOWS_BATCH_RECIPE_H

#include "engine/chain/chain.h"

/*
 * Adds options to a hash by value. Those at their defaults add nothing, so that a release with
 * more options keeps the old fingerprints. Names of files add nothing either.
 */
uint64_t gf_hash_options(uint64_t hash, const gf_options *options);

/* Adds the chain to `*hash`, and the contents of its files. Second inputs must be loaded. */
bool gf_hash_chain(uint64_t *hash, const gf_chain *chain, gf_error *err);

/* A white background that is given differs from the default only where area is added. */
uint64_t gf_hash_background(uint64_t hash, const gf_chain *chain, gf_background background);

#endif
