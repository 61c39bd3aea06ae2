/* Random cases made from the registry, so that a new operation is tested without a new test. */
#ifndef GF_TESTS_TRIAL_H
#define GF_TESTS_TRIAL_H

#include "engine/chain/chain.h"
#include "tests/support/random.h"

/* A chain, planned for one input. */
typedef struct trial {
    gf_inspector inspector; /* shows noise; first, since its run() gets its address */
    gf_chain chain;
    gf_plan plan;
    gf_shape input;
    char name[1024]; /* for failures: the seed, the shape and the options */
} trial;

/* Layouts times depths. */
enum { FORMAT_COUNT = GF_LAYOUT_COUNT * GF_DEPTH_COUNT };

/* Favours sizes that are awkward for vectors, warps and tiles. `format` wraps at FORMAT_COUNT. */
gf_shape random_shape(rng *r, int format);

/* Writes "OP EXAMPLE", with a name for any second input. */
void example_text(const gf_op *op, const char *example, char *text, size_t size);

/*
 * Plans `text` for `input`, with random second inputs, and random values for the choices that it
 * leaves out. False if the chain refuses such an image. Free the trial either way.
 */
bool trial_plan(trial *t, rng *r, const char *text, gf_shape input);
void trial_free(trial *t);

/* Whether GPUFILTER_TEST_OPS, a list with commas between, is unset or has this operation. */
bool op_selected(const gf_op *op);

/* Fails the test, saying where, unless the rows that `actual` holds are those of `expected`. */
void assert_same_rows(const gf_view *actual, const gf_view *expected, const char *device,
                      const char *name);

#endif
