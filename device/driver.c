#include "device/driver.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "device/device.h"

static bool exists(const char *root, const char *file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, file);
    return access(path, F_OK) == 0;
}

bool gf_nvidia_driver_in(const char *root, const char *library)
{
    if (exists(root, "dev/nvidiactl"))
        return true;
    /* Windows shares the driver's library with WSL2. A container has it wherever the loader looks.
     */
    return exists(root, "dev/dxg") && (exists(root, "usr/lib/wsl/lib/libcuda.so.1") ||
                                       dlopen(library, RTLD_LAZY | RTLD_LOCAL));
}

bool gf_nvidia_gpu_present(void)
{
    return gf_cuda_present() && gf_nvidia_driver_in("/", "libcuda.so.1");
}
