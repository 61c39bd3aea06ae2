/* The types of a NumPy array's elements. */
#ifndef GF_IO_NPY_TYPES_H
#define GF_IO_NPY_TYPES_H

#include "io/storage.h"

typedef struct gf_npy_type {
    const char *code; /* without its byte order */
    gf_depth depth;
    gf_sample_type type;
} gf_npy_type;

/* NULL if it cannot be read. */
const gf_npy_type *gf_npy_type_called(const char *code);

const char *gf_npy_code_of(gf_sample_type type, gf_depth depth);

#endif
