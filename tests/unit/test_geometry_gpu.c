/* The geometric kernels that test_kernels_gpu does not reach. */
#include "tests/support/gpu.h"
#include "tests/support/test.h"
#include "tests/support/trim_scan.h"

static void trim_scans_equal_the_reference(void **state)
{
    gf_device *gpu = *state;
    check_trim_scan(&gpu, 1);
}

int main(void)
{
    gf_device *gpu = gpu_or_skip();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(trim_scans_equal_the_reference, gpu)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gf_device_close(gpu);
    return failed;
}
