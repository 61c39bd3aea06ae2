/* The part of a comparison that visits every pixel, and so runs on the chosen device. */
#ifndef GF_WORKFLOWS_COMPARE_METRICS_H
#define GF_WORKFLOWS_COMPARE_METRICS_H

#include "filters/compare/exact.h"
#include "workflows/compare/comparison.h"

/* Host images of one size. */
typedef struct gf_metric_images {
    gf_view a, b;
    gf_view judged; /* what the metric takes for B: usually the same image */

    gf_view marks;
    gf_view ssim; /* of each pixel's window; no image if it is not wanted */
    gf_deltas deltas;

    gf_deltas *running; /* optional: a sum that these rows' deltas are added to */
    gf_rows running_rows;
} gf_metric_images;

/* Fills the marks, the SSIM and the deltas. */
bool gf_run_metrics(gf_session *session, gf_context *context, const gf_compare_options *options,
                    gf_metric_images *m, gf_usage *usage, gf_error *err);

#endif
