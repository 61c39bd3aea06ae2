/* The stage that writes the image so far. To a plan it is nothing; engine/session/tees.h runs it.
 */
#ifndef GF_ENGINE_CHAIN_TEE_H
#define GF_ENGINE_CHAIN_TEE_H

#include "filters/op.h"
#include "io/fs/paths.h"

/* Its options are gf_writing_params. It is not among gf_ops, since it stands only in a chain. */
extern const gf_op gf_op_tee;

/* An operation, or tee; or NULL. */
const gf_op *gf_find_stage(const char *name);

/* Checks what can be known without an input. `text` is PATH, or NULL if that is missing. */
bool gf_check_tee(const char *text, const gf_options *options, gf_error *err);

/* Fills in PATH for an input. */
bool gf_tee_path(const char *text, const char *input, gf_path *path, gf_error *err);

#endif
