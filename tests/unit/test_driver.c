/* The signs of NVIDIA's driver, in made-up root folders. */
#include <sys/stat.h>

#include "device/driver.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

#define LOADABLE "libm.so.6"
#define ABSENT "libabsent.so.1"

static void make_folders(const char *const *paths)
{
    for (; *paths; paths++)
        assert_int_equal(mkdir(*paths, 0700), 0);
}

static void linux_has_a_device_of_the_drivers_own(void **state)
{
    (void)state;
    make_folders((const char *[]){"linux", "linux/dev", NULL});
    assert_false(gf_nvidia_driver_in("linux/", LOADABLE));
    save_literal("linux/dev/nvidiactl", "");
    assert_true(gf_nvidia_driver_in("linux/", ABSENT));
}

static void wsl_needs_the_drivers_library_too(void **state)
{
    (void)state;
    make_folders((const char *[]){"wsl", "wsl/dev", "wsl/usr", "wsl/usr/lib", "wsl/usr/lib/wsl",
                                  "wsl/usr/lib/wsl/lib", NULL});
    save_literal("wsl/dev/dxg", "");
    save_literal("wsl/usr/lib/wsl/lib/libdxcore.so", "");
    assert_false(gf_nvidia_driver_in("wsl/", ABSENT));
    assert_true(gf_nvidia_driver_in("wsl/", LOADABLE));
    save_literal("wsl/usr/lib/wsl/lib/libcuda.so.1", "");
    assert_true(gf_nvidia_driver_in("wsl/", ABSENT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linux_has_a_device_of_the_drivers_own),
        cmocka_unit_test(wsl_needs_the_drivers_library_too),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
