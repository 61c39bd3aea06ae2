/* One round is short enough for compute-sanitizer. GPUFILTER_TEST_ROUNDS asks for more. */
#include "tests/support/gpu.h"
#include "tests/support/png_groups.h"
#include "tests/support/random.h"

int main(void)
{
    gf_device *gpu = gpu_or_skip();
    const int failed = check_png_groups(gpu, test_rounds(1));
    gf_device_close(gpu);
    return failed;
}
