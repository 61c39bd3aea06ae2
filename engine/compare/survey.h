/* The part of a comparison that visits every pixel, and so runs on the chosen device. */
#ifndef GF_ENGINE_COMPARE_SURVEY_H
#define GF_ENGINE_COMPARE_SURVEY_H

#include "engine/compare/compare.h"
#include "filters/compare/exact.h"

/* Host images of one size. */
typedef struct gf_survey {
    gf_view a, b;
    gf_view judged; /* what the metric takes for B: usually the same image */

    gf_view marks;
    gf_view ssim; /* of each pixel's window; no image if it is not wanted */
    gf_deltas deltas;
} gf_survey;

/*
 * Fills the marks, the SSIM and the deltas, and tells the result where that happened. A device that
 * it opens is left in `opened`, for the next call to use and the caller to close.
 */
bool gf_survey_run(gf_context *context, const gf_compare_job *job, gf_survey *survey,
                   gf_device **opened, gf_comparison *result, gf_error *err);

#endif
