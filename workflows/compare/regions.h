/* From marks to numbers and boxes. */
#ifndef GF_WORKFLOWS_COMPARE_REGIONS_H
#define GF_WORKFLOWS_COMPARE_REGIONS_H

#include "workflows/compare/comparison.h"

int64_t gf_count_marks(const gf_view *marks, gf_mark mark);

/* The pixels that are not ignored. */
int64_t gf_count_compared(const gf_view *marks);

typedef struct gf_region_finder {
    gf_change boxes[GF_MAX_CHANGES + 1]; /* those that grew lately come last */
    int count;
    int reach; /* boxes join if fewer pixels than this lie between them */
} gf_region_finder;

enum { GF_FIRST_REACH = 12 }; /* more than a space between words */

/* Takes bands of marks from the top down. */
void gf_add_to_regions(gf_region_finder *finder, const gf_view *marks);

/* Sets the result's regions, which never touch each other, and its count of differing pixels. */
void gf_list_regions(gf_region_finder finder, gf_comparison *result);

/* Both at once, for a whole image. */
void gf_find_regions(const gf_view *marks, gf_comparison *result);

#endif
