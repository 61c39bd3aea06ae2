/* Formulas on a GPU equal the reference, both interpreted and compiled. */
#include <unistd.h>

#include "tests/support/files.h"
#include "tests/support/formulas.h"
#include "tests/support/gpu.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

static gf_device *gpu;

static bool compiles(void)
{
    trial t;
    assert_true(trial_plan(&t, &(rng){1}, "field x", (gf_shape){0}));
    void *prepared = gpu->backend->prepare(gpu, t.plan.steps);
    if (prepared)
        t.plan.steps->kernels->release(prepared);
    trial_free(&t);
    return prepared != NULL;
}

static void check_functions_and_formats(void)
{
    rng r = {test_seed()};
    check_functions_on(gpu);
    check_chain_on(gpu, "field 'sin(5*x)*cos(16*y)*exp(x)' --size 1031x517", (gf_shape){0}, &r);
    for (int format = 0; format < FORMAT_COUNT; format++)
        check_chain_on(gpu,
                       format % 2 == format / GF_LAYOUT_COUNT % 2
                           ? "expr --formula 'v*a + (r - b) * x/width - y/99'"
                           : "expr --formula 'mix(v, w, g)' --with other",
                       random_shape(&r, format), &r);
}

static void interpreted(void **state)
{
    (void)state;
    setenv("GPUFILTER_NVRTC", "never", 1);
    assert_false(compiles());
    check_functions_and_formats();
}

static void compiled(void **state)
{
    (void)state;
    char *directory = getcwd(NULL, 0);
    assert_true(directory && setenv("XDG_CACHE_HOME", directory, 1) == 0);
    free(directory);
    setenv("GPUFILTER_NVRTC", "always", 1);
    if (!compiles()) {
        print_message("NVRTC is missing or does not work\n");
        skip();
    }
    check_functions_and_formats();
}

int main(void)
{
    gpu = gpu_or_skip();
    const struct CMUnitTest tests[] = {cmocka_unit_test(interpreted), cmocka_unit_test(compiled)};
    const int failed =
        cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
    gf_device_close(gpu);
    return failed;
}
