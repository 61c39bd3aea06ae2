/* The statistics that are shown of one image, or of several together. */
#ifndef GF_WORKFLOWS_STATS_SUMMARY_H
#define GF_WORKFLOWS_STATS_SUMMARY_H

#include "core/stats.h"

enum { GF_SUMMARY_BINS = 256 };

typedef struct gf_channel_summary {
    int64_t count;
    double min, max, mean, deviation;
    uint64_t histogram[GF_SUMMARY_BINS];
} gf_channel_summary;

/* All zero is a summary of no images. */
typedef struct gf_summary {
    int images;
    gf_depth depth;
    bool colour, alpha;
    gf_channel_summary
        channels[4];    /* red, green, blue and alpha; grey is each of the first three */
    gf_binning span;    /* of the colours' histograms, where 1 is white */
    bool no_histograms; /* since the images' own have different spans */
} gf_summary;

/* Floats must have been counted over `span`; integers are sorted into it here. */
void gf_summarise(gf_summary *summary, const gf_stats *stats, gf_binning span);

/* As if both were first promoted to the greater depth, and to colour if either has it. */
void gf_summary_add(gf_summary *total, const gf_summary *part);

/* Whether its colours are floats that need a span other than 0 to 1. Sets that. */
bool gf_summary_needs_span(const gf_summary *summary, gf_binning *span);

#endif
