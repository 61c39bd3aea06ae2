/* Checks of the expression language that several programs share. */
#ifndef GF_TESTS_FORMULAS_H
#define GF_TESTS_FORMULAS_H

#include "device/device.h"
#include "tests/support/random.h"

/* Zeros, infinities, NaNs, the ends of float's range, and small whole numbers and halves. */
extern const float special_floats[];
extern const int special_float_count;

/* Holds a device to the reference on every function, with tame, wild and special operands. */
void check_functions_on(gf_device *device);

/* The same for one chain on one image. */
void check_chain_on(gf_device *device, const char *text, gf_shape shape, rng *r);

/*
 * These take any text. What is accepted must run alike on the reference and the CPU, or the test
 * fails. They return false if a refusal lacks its message: for a formula, plain text with a column.
 */
bool try_formula(const char *text, bool *accepted, gf_error *err);
bool try_chain(const char *text, bool *accepted, gf_error *err);

#endif
