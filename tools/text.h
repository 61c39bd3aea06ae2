/* Printing that keeps users' text as text, whatever bytes it holds. */
#ifndef GF_TOOLS_TEXT_H
#define GF_TOOLS_TEXT_H

#include <stdio.h>

#include "device/device.h"

/* The bytes in the character that `text` starts with, or 0 if print_plain would escape it. */
int printable_length(const char *text);

/* Control characters and broken UTF-8 become \xNN, so that a terminal obeys none of it. */
void print_plain(FILE *file, const char *text);

/* What print_plain shows, as the text of an XML element or of an attribute in double quotes. */
void print_xml(FILE *file, const char *text);

/* What print_plain shows, as a JSON string that can stand inside an HTML script element. */
void print_script_string(FILE *file, const char *text);

/* A JSON string. Broken UTF-8 becomes U+FFFD. */
void print_json_string(FILE *file, const char *text);

/* One line on standard error, after the program's name. */
void say(const char *format, ...) GF_PRINTF(1);

/* Says that the CPU did a `share` of the work in the GPU's place, unless `cause` is empty. */
void warn_of_fallback(const gf_error *cause, const char *share);

/* Lines of --verbose. */
void say_device(const char *device, int threads, const char *remark);
void say_times(const gf_times *t);

typedef struct shape_text {
    char text[48];
} shape_text;

/* Such as "640x480 rgb 8-bit". */
shape_text describe_shape(gf_shape shape);

#endif
