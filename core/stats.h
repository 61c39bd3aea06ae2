/* What is known of an image after reading all of it. */
#ifndef GF_CORE_STATS_H
#define GF_CORE_STATS_H

#include "core/image.h"

/* How floats are put into 65,536 bins. Those beyond the ends go into the end bins. */
typedef enum gf_binning_kind {
    GF_NEAREST_LEVEL, /* the 16-bit level, if `low` is black and `high` is white */
    GF_EQUAL_BINS,    /* from `low` to `high` */
    GF_HIGH_BITS,     /* the upper half of gf_sort_key() */
    GF_LOW_BITS,      /* its lower half, among the floats that share `low`'s upper half */
} gf_binning_kind;

typedef struct gf_binning {
    gf_binning_kind kind;
    float low, high;
} gf_binning;

#define GF_UNIT_BINNING ((gf_binning){GF_NEAREST_LEVEL, 0, 1})

/* Values are on the samples' own scale. Floats that are not finite are left out of everything. */
typedef struct gf_channel_stats {
    int64_t count;
    double min, max, mean, deviation; /* all 0 if the count is */
    uint64_t *histogram;              /* for integers, a bin for each level */
} gf_channel_stats;

typedef struct gf_stats {
    gf_shape shape;
    gf_channel_stats channels[4]; /* in storage order */
} gf_stats;

GF_INLINE int gf_bin_count(gf_depth depth)
{
    return depth == GF_U8 ? 256 : 65536;
}

/* Takes `low` to 0 and a greater `high` to 1, and clamps. NaN stays. */
GF_INLINE float gf_to_unit(float value, float low, float high)
{
    const float scale = high - low > 0x1p127f ? 0.5f : 1.0f; /* so that the width is finite */
    const float v = (value * scale - low * scale) / (high * scale - low * scale);
    return v < 0.0f ? 0.0f : v > 1.0f ? 1.0f : v;
}

#endif
