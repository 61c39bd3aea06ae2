/* Every CUDA kernel equals the reference. */
#include "tests/support/gpu.h"
#include "tests/support/harness.h"

int main(void)
{
    gf_device *gpu = gpu_or_skip();
    const int failed = check_kernels(&gpu, 1);
    gf_device_close(gpu);
    return failed;
}
