/* A comparison in JSON, as `diff` and `regress` both give it. */
#ifndef GF_TOOLS_COMPARISON_H
#define GF_TOOLS_COMPARISON_H

#include <stdio.h>

#include "engine/compare/compare.h"

/* The members of an object, without its braces, on standard output. */
void print_comparison(const gf_comparison *r);

/* The member "regions", after a comma. */
void write_regions(FILE *file, const gf_comparison *r);

#endif
