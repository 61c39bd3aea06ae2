/* Comparisons on a GPU equal the reference's. */
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/pairs.h"
#include "tests/support/test.h"

static void kernels_equal_the_reference(void **state)
{
    gf_device *gpu = *state;
    check_comparison_kernels(&gpu, 1);
}

static void results_equal_the_reference(void **state)
{
    (void)state;
    gf_error err;
    gf_context context;
    assert_ok(gf_context_open(&context, 4, &err));
    check_comparisons(&context, (gf_choice){.kind = GF_CUDA});
    check_comparisons(&context, (gf_choice){GF_CUDA, .memory = 256 << 10});
    gf_context_close(&context);
}

int main(void)
{
    gf_device *gpu = gpu_or_skip();
    void *directory = NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(kernels_equal_the_reference, gpu),
        cmocka_unit_test_prestate(results_equal_the_reference, gpu),
    };
    const int failed = enter_scratch_directory(&directory) ||
                       cmocka_run_group_tests(tests, NULL, NULL) ||
                       leave_scratch_directory(&directory);
    gf_device_close(gpu);
    return failed;
}
