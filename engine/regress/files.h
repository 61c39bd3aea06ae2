/* What a suite does with whole files. Errors name the file. */
#ifndef GF_ENGINE_REGRESS_FILES_H
#define GF_ENGINE_REGRESS_FILES_H

#include "engine/input.h"
#include "io/output.h"

/* False too if either cannot be read. */
bool gf_same_bytes(const char *a, const char *b);

/*
 * Fails if any of an image cannot be decoded, and else tells its upright shape. Like a comparison,
 * it refuses several frames unless one was chosen.
 */
bool gf_check_image(const char *path, const gf_input_options *options, gf_shape *shape,
                    gf_error *err);

/* Opens an output and fills it, but does not commit it. Close it even after an error. */
bool gf_start_copy(gf_output *out, const char *from, const char *to, gf_draft draft, gf_error *err);

#endif
