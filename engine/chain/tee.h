/* The stage that writes the image so far. To a plan it is nothing; engine/session/tees.h runs it.
 */
#ifndef GF_ENGINE_CHAIN_TEE_H
#define GF_ENGINE_CHAIN_TEE_H

#include "engine/chain/chain.h"
#include "io/fs/paths.h"

/* Its options are gf_writing_params. It is not among gf_ops, since it stands only in a chain. */
extern const gf_op gf_op_tee;

/* An operation, or tee; or NULL. */
const gf_op *gf_find_stage(const char *name);

int gf_count_tees(const gf_chain *chain);

/* The chain's tee with this number, from 0. */
const gf_operation *gf_nth_tee(const gf_chain *chain, int number);

/* Checks what can be known of a stage without an input. */
bool gf_check_tee(const gf_operation *tee, gf_error *err);

/* Fills in the tee's template for an input. */
bool gf_tee_path(const gf_operation *tee, const char *input, gf_path *path, gf_error *err);

#endif
