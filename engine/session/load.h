/* Loads the images that a job needs whole, on the CPU: second inputs, masks and the like. */
#ifndef GF_ENGINE_SESSION_LOAD_H
#define GF_ENGINE_SESSION_LOAD_H

#include "engine/chain/input.h"
#include "engine/exec/context.h"

/* The caller frees the image even after an error. */
bool gf_load_image(gf_context *context, const char *path, const gf_input_options *options,
                   gf_view *image, gf_times *times, gf_error *err);

/* Loads the second inputs that the chain names and does not have yet. */
bool gf_load_second_inputs(gf_context *context, gf_chain *chain, const gf_input_options *options,
                           gf_times *times, gf_error *err);

#endif
