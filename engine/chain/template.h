/* Text and paths with fields in braces, such as {name}. {{name}} stands for {name} itself. */
#ifndef GF_ENGINE_CHAIN_TEMPLATE_H
#define GF_ENGINE_CHAIN_TEMPLATE_H

#include <stddef.h>

#include "core/error.h"

/* Lists of these end with one that has no name. */
typedef struct gf_field {
    const char *name;
    const char *value; /* need not end with a NUL */
    int length;
} gf_field;

typedef struct gf_path_fields {
    gf_field list[4];
} gf_path_fields;

/* For a/b.png, {dir} is a, {name} is b and {ext} is png. They point into the path. */
gf_path_fields gf_fields_of_path(const char *path);

/* Braces around anything else stay as they are. Fails if the result does not fit. */
bool gf_fill_template(char *result, size_t size, const char *text, const gf_field *fields,
                      gf_error *err);

/* For paths, where a word in braces that is no field is more likely a mistake than meant. */
bool gf_check_template(const char *text, const gf_field *fields, gf_error *err);

bool gf_template_has(const char *text, const char *name);

#endif
