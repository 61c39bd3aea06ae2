/* Reads numbers out of users' text, whatever the locale. On success each advances `*text`. */
#ifndef GF_CORE_SCAN_H
#define GF_CORE_SCAN_H

#include <stdbool.h>
#include <stdint.h>

/* Decimal digits with an optional sign. */
bool gf_scan_integer(const char **text, int64_t *value);

/* A finite decimal number, such as -1, .5 or 2e-3. */
bool gf_scan_number(const char **text, double *value);

/* Exactly this character. */
bool gf_scan_char(const char **text, char wanted);

#endif
