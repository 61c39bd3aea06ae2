/* What `diff` prints that `regress` prints too. */
#ifndef GF_TOOLS_DIFF_H
#define GF_TOOLS_DIFF_H

#include "engine/compare/compare.h"

/* The members of a JSON object, without its braces, on standard output. */
void print_comparison(const gf_comparison *r, bool with_ssim);

#endif
