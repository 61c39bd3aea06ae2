/* Thousands of files in groups on a GPU, even under the sanitizers. */
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/mixed_batch.h"
#include "tests/support/test.h"

static void mixed_files_get_the_cpus_pixels_and_verdicts(void **state)
{
    (void)state;
    check_mixed_batch(gf_cuda_open, 2000 * test_rounds(4));
}

int main(void)
{
    gf_device_close(gpu_or_skip());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mixed_files_get_the_cpus_pixels_and_verdicts)};
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
