/* Takes in what callers pass, whichever release they were built for, and hands failures back. */
#ifndef GF_API_BOUNDARY_H
#define GF_API_BOUNDARY_H

#include "core/error.h"
#include "include/gpufilter.h"

/* The size of a structure when it was first released, with `last` as its last field. */
#define GF_FIRST_SIZE(type, last) (offsetof(type, last) + sizeof(((type *)0)->last))

/* Copies a structure that starts with its size. Fields that it lacks are zero; NULL lacks all. */
#define GF_READ_STRUCT(type, last, to, from, err)                                                  \
    gf_read_struct(to, sizeof(type), from, GF_FIRST_SIZE(type, last), #type, err)

bool gf_read_struct(void *to, size_t size, const void *from, size_t least, const char *name,
                    gf_error *err);

/* Copies back the fields that the caller's structure has, but for its size. */
void gf_write_struct(void *to, const void *from, size_t size);

bool gf_check_struct(const void *given, size_t least, const char *name, gf_error *err);
bool gf_check_range(const char *name, int64_t value, int64_t min, int64_t max, gf_error *err);

/* Fails if the argument is NULL. */
#define gf_require(argument, err) ((argument) || gf_fail(err, "'%s' is NULL", #argument))

/* `otherwise` is the code for an error that has no more particular cause. */
void gf_set_failure(gf_failure *why, const gf_error *err, gf_failure_code otherwise);

#endif
