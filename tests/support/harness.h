/* Walks the registry and holds kernels to the reference, byte for byte, between guards. */
#ifndef GF_TESTS_HARNESS_H
#define GF_TESTS_HARNESS_H

#include "device/device.h"
#include "tests/support/random.h"

/* Runs a cmocka test for each operation on all of `devices`, and returns how many failed. */
int check_kernels(gf_device *const *devices, int count);

/* Changes a call's random inputs into ones that its kernels find more interesting. */
typedef void input_painter(rng *r, const gf_view *in, const gf_view *with);

/* Inside a test, does the same for a random band of a step that no operation plans. */
void check_step(gf_device *const *devices, int count, rng *r, const gf_step *step,
                input_painter *paint, const char *name);

#endif
