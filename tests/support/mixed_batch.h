/* A batch of sound, odd and corrupted files of several formats, for the stand-in and a real GPU. */
#ifndef GF_TESTS_MIXED_BATCH_H
#define GF_TESTS_MIXED_BATCH_H

#include "device/device.h"

/* In the current directory. Each file must get the CPU's pixels or its message. */
void check_mixed_batch(gf_device *(*open_gpu)(int index, gf_error *err), int count);

#endif
