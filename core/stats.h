/* What is known of an image after reading all of it. */
#ifndef GF_CORE_STATS_H
#define GF_CORE_STATS_H

#include "core/image.h"

/* Values are on the samples' own scale. Floats that are not finite are left out of everything. */
typedef struct gf_channel_stats {
    int64_t count;
    double min, max, mean, deviation; /* all 0 if the count is */

    /* A bin for each level. Floats are counted as the 16-bit level that they would convert to. */
    uint64_t *histogram;
} gf_channel_stats;

typedef struct gf_stats {
    gf_shape shape;
    gf_channel_stats channels[4]; /* in storage order */
} gf_stats;

GF_INLINE int gf_bin_count(gf_depth depth)
{
    return depth == GF_U8 ? 256 : 65536;
}

#endif
