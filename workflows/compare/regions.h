/* From marks to numbers and boxes. */
#ifndef GF_WORKFLOWS_COMPARE_REGIONS_H
#define GF_WORKFLOWS_COMPARE_REGIONS_H

#include "workflows/compare/comparison.h"

int64_t gf_count_marks(const gf_view *marks, gf_mark mark);

/* The pixels that are not ignored. */
int64_t gf_count_compared(const gf_view *marks);

/* Sets the result's regions, which never touch each other, and its count of differing pixels. */
void gf_find_regions(const gf_view *marks, gf_comparison *result);

#endif
