/* Turns libjpeg's errors, and its warnings of damage, into a gf_error and a longjmp. */
#ifndef GF_IO_JPEG_ERRORS_H
#define GF_IO_JPEG_ERRORS_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include "core/error.h"

typedef struct gf_jpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    gf_error *err; /* of the call in progress */
} gf_jpeg_errors;

#define gf_fail_jpeg_side(err)                                                                     \
    gf_fail(err, "JPEG files with a side over %ld cannot be read", JPEG_MAX_DIMENSION)

/* Returns what belongs in a libjpeg object's `err`. */
struct jpeg_error_mgr *gf_jpeg_errors_init(gf_jpeg_errors *errors, gf_error *err);

#endif
