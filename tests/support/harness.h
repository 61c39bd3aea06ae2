/* Walks the registry and holds kernels to the reference, byte for byte, between guards. */
#ifndef GF_TESTS_HARNESS_H
#define GF_TESTS_HARNESS_H

#include "core/device.h"

/* Runs a cmocka test for each operation on all of `devices`, and returns how many failed. */
int check_kernels(gf_device *const *devices, int count);

#endif
