/* ISA-L's results, and the state in which calls to it leave the vector registers. */
#include <zlib.h>

#include "io/isal.h"
#include "tests/support/test.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

static const uint8_t zeros[1 << 16];

static void checksums_are_the_standard_ones(void **state)
{
    (void)state;
    assert_int_equal(gf_crc32(7, zeros, sizeof zeros), crc32(7, zeros, sizeof zeros));
    assert_int_equal(gf_adler32(7, zeros, sizeof zeros), adler32(7, zeros, sizeof zeros));
    assert_int_equal(gf_crc64(0, (const uint8_t *)"123456789", 9), 0x995DC9BBDF1939FA);
}

/* Whether the upper halves of the first 16 vector registers are in use, or -1 if the CPU won't say.
 */
static int upper_halves_in_use(void)
{
#ifdef __x86_64__
    enum { XSAVE_LEAF = 0xD, HAS_XINUSE = 1 << 2, YMM_UPPER = 1 << 2, ZMM_UPPER = 1 << 6 };
    unsigned features, unused, in_use;
    if (__builtin_cpu_supports("avx") &&
        __get_cpuid_count(XSAVE_LEAF, 1, &features, &unused, &unused, &unused) &&
        features & HAS_XINUSE) {
        __asm__ volatile("xgetbv" : "=a"(in_use), "=d"(unused) : "c"(1));
        return (in_use & (YMM_UPPER | ZMM_UPPER)) != 0;
    }
#endif
    return -1;
}

static void calls_leave_the_upper_halves_clear(void **state)
{
    (void)state;
    if (upper_halves_in_use() != 0)
        skip();
    gf_crc32(0, zeros, sizeof zeros);
    assert_int_equal(upper_halves_in_use(), 0);
    gf_crc64(0, zeros, sizeof zeros);
    assert_int_equal(upper_halves_in_use(), 0);
    gf_adler32(0, zeros, sizeof zeros);
    assert_int_equal(upper_halves_in_use(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checksums_are_the_standard_ones),
        cmocka_unit_test(calls_leave_the_upper_halves_clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
