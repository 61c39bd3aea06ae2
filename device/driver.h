/* Whether NVIDIA's driver is there, found without starting it. */
#ifndef GF_DEVICE_DRIVER_H
#define GF_DEVICE_DRIVER_H

#include <stdbool.h>

/* `root` is where dev/ and usr/ are, with its final slash. `library` is for dlopen(). */
bool gf_nvidia_driver_in(const char *root, const char *library);

/* gf_cuda_present(), which WSL2's device for any maker's GPU satisfies, and NVIDIA's driver. */
bool gf_nvidia_gpu_present(void);

#endif
