/* Writes JSON as it goes, with the commas and escapes. A value's `key` is NULL outside an object.
 */
#ifndef GF_TOOLS_JSON_H
#define GF_TOOLS_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct json {
    FILE *file;
    bool in_page; /* it stands in an HTML script element, and its strings are for showing */
    int depth;
    bool has_value; /* in the innermost object or array */
    bool new_line;  /* set it to start the next value, or the next end, on a line of its own */
} json;

/* The outermost value's end is followed by a newline. */
void json_object(json *j, const char *key);
void json_end_object(json *j);
void json_array(json *j, const char *key);
void json_end_array(json *j);

void json_string(json *j, const char *key, const char *text); /* NULL is null */
void json_bool(json *j, const char *key, bool value);
void json_integer(json *j, const char *key, int64_t value);

/* To so many significant digits. What is not finite is null. */
void json_number(json *j, const char *key, double value, int digits);

#endif
