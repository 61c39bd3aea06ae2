/* A comparison in JSON and in words, as `diff` and `regress` both give it. */
#ifndef GF_TOOLS_COMPARISON_H
#define GF_TOOLS_COMPARISON_H

#include <stdio.h>

#include "tools/json.h"
#include "workflows/compare/compare.h"

/* These write members of an object that is open. */
void write_comparison(json *out, const gf_comparison *r);
void write_regions(json *out, const gf_comparison *r);

typedef struct sentence {
    char text[sizeof(gf_error)];
} sentence;

/* Appends as much as fits. */
void add_words(sentence *s, const char *format, ...) GF_PRINTF(2);

/* Such as "2 of 9 frames differ: 3-4; frame 3 is shown". */
sentence describe_frames(const gf_comparison *r);

/* Such as "2 bands differ: Z, mask (only in B)". `sides` has the names for A and B. */
sentence describe_bands(const gf_comparison *r, const char *const sides[2]);

#endif
