#ifndef GF_TESTS_TRIM_SCAN_H
#define GF_TESTS_TRIM_SCAN_H

#include "device/device.h"

/* Holds trim's scan to the reference. No plan keeps that step, so the registry's test misses it. */
void check_trim_scan(gf_device *const *devices, int count);

#endif
