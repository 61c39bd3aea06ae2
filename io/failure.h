/* The failures that every format words alike. */
#ifndef GF_IO_FAILURE_H
#define GF_IO_FAILURE_H

#include "core/error.h"

#define gf_fail_cut_off(err) gf_fail(err, "the file is cut off")

/* For an allocation that failed inside a library. */
static inline void gf_error_no_memory_in(gf_error *err, const char *library)
{
    gf_error_set(err, "out of memory in %s", library);
    err->kind = GF_NO_MEMORY;
}

#define gf_fail_no_memory_in(err, library) (gf_error_no_memory_in(err, library), gf_failed())

#endif
