/* From sums over pixels to a comparison's measures, and from those to its verdict. */
#ifndef GF_WORKFLOWS_COMPARE_MEASURES_H
#define GF_WORKFLOWS_COMPARE_MEASURES_H

#include "filters/compare/exact.h"
#include "workflows/compare/comparison.h"

typedef struct gf_measures {
    gf_deltas deltas;
    double ssim_loss;
    int64_t ssim_windows;
} gf_measures;

/* A frame's result, before any pixel is compared. */
gf_comparison gf_start_result(const gf_compare_options *options, gf_shape a, gf_shape b);

/* Adds the rows that `ssim` holds. */
void gf_add_ssim(gf_measures *sums, const gf_view *ssim, const gf_view *marks);

/* The result keeps the worst of each measure. The sums are of that many `pixels`. */
void gf_keep_worst(gf_comparison *result, const gf_measures *sums, bool with_ssim, gf_depth depth,
                   int64_t pixels);

bool gf_passes(const gf_comparison *result, const gf_compare_options *options);

#endif
