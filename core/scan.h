/* Reads numbers out of users' text, whatever the locale. On success each advances `*text`. */
#ifndef GF_CORE_SCAN_H
#define GF_CORE_SCAN_H

#include <stdint.h>

#include "core/error.h"

/* Decimal digits with an optional sign. */
bool gf_scan_integer(const char **text, int64_t *value);

/* A finite decimal number, such as -1, .5 or 2e-3. */
bool gf_scan_number(const char **text, double *value);

/* A number, or N% for N / 100: exactly the number that moving the decimal point would give. */
bool gf_scan_sample(const char **text, double *value);

/* A number, or two with a slash between. The caller must refuse a quotient that is not finite. */
bool gf_scan_fraction(const char **text, double *value);

/* WxH: two integers of at least 1. */
bool gf_scan_size(const char **text, int64_t *width, int64_t *height);

/* Up to `most` numbers with commas or blanks between. Returns how many it read. */
int gf_scan_numbers(const char **text, double *values, int most);

/* Exactly this character. */
bool gf_scan_char(const char **text, char wanted);

/* Whether `at`, in `text`, is a comma between digits, as a decimal comma would be. */
bool gf_is_digit_comma(const char *text, const char *at);

/* Adds advice to an error about `text`, if a decimal comma may have caused it. Returns false. */
bool gf_suspect_commas(gf_error *err, const char *text);

#endif
