/*
 * The library never prints or exits. A function that can fail takes a gf_error last, and returns
 * false or NULL after filling it with one line that names the file and the cause.
 */
#ifndef GF_CORE_ERROR_H
#define GF_CORE_ERROR_H

#include <stdbool.h>

#include "core/compiler.h"

GF_BEGIN_C

/* The few causes that a caller acts on. */
typedef enum gf_error_kind {
    GF_OTHER_ERROR,
    GF_NO_MEMORY, /* on the host, and the text has no context yet */
    GF_DEVICE_FULL,
    GF_OFF_SCALE, /* the pixels are at fault, on any device; the text names no file yet */
} gf_error_kind;

/* What failed, if that was not the input. Unlike the kind, it outlasts any prefix. */
typedef enum gf_error_source {
    GF_FROM_INPUT,
    GF_FROM_SYSTEM,
    GF_FROM_MEMORY,
    GF_FROM_DEVICE,
} gf_error_source;

typedef struct gf_error {
    char text[1024];
    gf_error_kind kind;
    gf_error_source source; /* read it with gf_error_source_of() */
} gf_error;

GF_INLINE gf_error_source gf_error_source_of(const gf_error *err)
{
    return err->kind == GF_NO_MEMORY || err->kind == GF_DEVICE_FULL ? GF_FROM_MEMORY : err->source;
}

void gf_error_set(gf_error *err, const char *format, ...) GF_PRINTF(2);

/* Puts "CONTEXT: " before the message. A long context loses its middle, never the cause. */
void gf_error_prefix(gf_error *err, const char *format, ...) GF_PRINTF(2);

/* Sets "NAME: " and the text of errno. */
void gf_error_errno(gf_error *err, const char *name);

GF_INLINE bool gf_failed(void)
{
    return false;
}

/* The same three for `return gf_fail(...)`; macros, so that analysers see the false. */
#define gf_fail(...) (gf_error_set(__VA_ARGS__), gf_failed())
#define gf_fail_in(...) (gf_error_prefix(__VA_ARGS__), gf_failed())
#define gf_fail_errno(err, name) (gf_error_errno(err, name), gf_failed())

GF_END_C

#endif
