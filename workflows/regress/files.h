/* What a suite does with whole files. Errors name the file. */
#ifndef GF_WORKFLOWS_REGRESS_FILES_H
#define GF_WORKFLOWS_REGRESS_FILES_H

#include "io/fs/output.h"

/* Opens an output and fills it, but does not commit it. Close it even after an error. */
bool gf_start_copy(gf_output *out, const char *from, const char *to, gf_draft draft, gf_error *err);

#endif
