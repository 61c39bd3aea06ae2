/* Pairs of images for comparisons, and the checks that every device must pass on them. */
#ifndef GF_TESTS_PAIRS_H
#define GF_TESTS_PAIRS_H

#include "tests/support/random.h"
#include "workflows/compare/compare.h"

/* Saves a pair that is mostly alike as a.npy and b.npy, in the current directory. */
void save_pair(rng *r, gf_shape a, gf_shape b);

/* A job for those files, with options as a user would type them. Valid until the next call. */
gf_compare_job job_with(const char *options, gf_device_kind device);

void assert_same_comparison(const gf_comparison *actual, const gf_comparison *expected);

/* Holds the kernels of exact, yiq, the deltas and SSIM to the reference. */
void check_comparison_kernels(gf_device *const *devices, int count);

/* Holds whole comparisons of random files, by every metric, to the reference. */
void check_comparisons(gf_context *context, gf_choice device);

#endif
