/* CPU quotas, read from a made-up tree of control groups. */
#include <limits.h>
#include <sys/stat.h>

#include "core/cgroup.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

static int cpus_for(const char *list)
{
    save_bytes("list", list, strlen(list));
    return gf_cgroup_cpus("list", ".");
}

static void version_2_takes_the_tightest_ancestor(void **state)
{
    (void)state;
    assert_true(mkdir("pod", 0700) == 0 && mkdir("pod/job", 0700) == 0);
    save_literal("pod/job/cpu.max", "max 100000\n");
    assert_int_equal(cpus_for("0::/pod/job\n"), INT_MAX);
    save_literal("pod/cpu.max", "250000 100000\n");
    assert_int_equal(cpus_for("0::/pod/job\n"), 3);
    save_literal("pod/job/cpu.max", "5000 100000\n");
    assert_int_equal(cpus_for("0::/pod/job\n"), 1);
}

static void version_1_lists_controllers_in_any_order(void **state)
{
    (void)state;
    assert_true(mkdir("cpu", 0700) == 0 && mkdir("cpu/job", 0700) == 0);
    save_literal("cpu/cpu.cfs_quota_us", "-1\n");
    save_literal("cpu/cpu.cfs_period_us", "100000\n");
    save_literal("cpu/job/cpu.cfs_quota_us", "400000\n");
    save_literal("cpu/job/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cpus_for("2:cpu:/job\n1:memory:/\n"), 4);
    assert_int_equal(cpus_for("2:cpu,cpuacct:/job\n"), 4);
    assert_int_equal(cpus_for("2:cpuacct,cpu:/job\n"), 4);
    assert_int_equal(cpus_for("3:cpuset:/job\n2:cpu:/\n"), INT_MAX);
}

static void what_cannot_be_read_is_no_limit(void **state)
{
    (void)state;
    assert_int_equal(gf_cgroup_cpus("absent", "."), INT_MAX);
    assert_int_equal(cpus_for("\n0\n0:\n0::/absent\n"), INT_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_tightest_ancestor),
        cmocka_unit_test(version_1_lists_controllers_in_any_order),
        cmocka_unit_test(what_cannot_be_read_is_no_limit),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
