/* What makes two images the same. `diff`, `regress` and its settings file share one table. */
#ifndef GF_WORKFLOWS_COMPARE_OPTIONS_H
#define GF_WORKFLOWS_COMPARE_OPTIONS_H

#include "core/param.h"
#include "filters/compare/area.h"
#include "filters/compare/metric.h"

typedef struct gf_compare_options {
    const gf_metric *metric;
    gf_metric_options tuning;

    /* A pair passes if it keeps all four limits. Those that do not apply are infinite. */
    double max_diff_pixels, max_diff_ratio, min_psnr, min_ssim;
    bool ssim; /* measure it */
    int max_size_diff;

    const char *mask; /* a file, or NULL; borrowed */
    gf_area ignored[GF_MAX_REPEATS];
    int ignored_count;
} gf_compare_options;

/* For gf_options_init(). Options are plain values, so a copy can take further settings. */
extern const gf_param gf_compare_params[];

/* Reads options that were set from that table. Those of another metric have no effect. */
bool gf_compare_configure(const gf_options *given, gf_compare_options *options, gf_error *err);

/* Fails if an option was given that the chosen metric has no use for. */
bool gf_compare_check_unused(const gf_options *given, gf_error *err);

/* Whether frames of these sizes can pass. An empty shape, for a missing frame, never can. */
bool gf_sizes_allowed(const gf_compare_options *options, gf_shape a, gf_shape b);

/* Whether --ssim itself was given, rather than only a limit that needs the measure. */
bool gf_compare_asks_for_ssim(const gf_options *given);

#endif
