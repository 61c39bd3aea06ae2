/* Seeded random numbers and pixels. */
#ifndef GF_TESTS_RANDOM_H
#define GF_TESTS_RANDOM_H

#include "core/image.h"

GF_BEGIN_C

typedef struct rng {
    uint64_t state;
} rng;

/* GPUFILTER_SEED from the environment, or a fixed number. Failures should print it. */
uint64_t test_seed(void);

/* GPUFILTER_TEST_ROUNDS, or `usual`. */
int test_rounds(int usual);

uint64_t random_bits(rng *r);

/* From `low` to `high`, both included. */
int random_int(rng *r, int low, int high);

typedef enum texture {
    TEXTURE_NOISE,    /* uniform over the nominal range */
    TEXTURE_EXTREMES, /* mostly the ends of the range; for float also NaN, infinities and -0 */
    TEXTURE_SMOOTH,   /* small differences, so that results do not saturate */
    TEXTURE_FULL,     /* nearly all at the maximum, for the largest sums */
    TEXTURE_COUNT
} texture;

void fill_random(rng *r, const gf_view *view, texture kind);

GF_END_C

#endif
