/* cmocka, with the headers that it needs first. */
#ifndef GF_TESTS_TEST_H
#define GF_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "core/error.h"

/* CTest reports a program that returns this as skipped. */
enum { EXIT_SKIPPED = 77 };

/* Whether a test that finds no GPU must fail, rather than be skipped. */
static inline bool gpu_is_required(void)
{
    const char *required = getenv("GPUFILTER_REQUIRE_GPU");
    return required && strcmp(required, "1") == 0;
}

/* cmocka's failures leave by longjmp; abort() tells analysers that they do not return. */
#define fail_test(...)                                                                             \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        abort();                                                                                   \
    } while (0)

/* Both expect a gf_error called `err` in scope. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if (!(call))                                                                               \
            fail_test("%s: %s", #call, err.text);                                                  \
    } while (0)

#define assert_fails_with(call, words)                                                             \
    do {                                                                                           \
        if (call)                                                                                  \
            fail_test("%s succeeded", #call);                                                      \
        if (!strstr(err.text, words))                                                              \
            fail_test("\"%s\" lacks \"%s\"", err.text, words);                                     \
    } while (0)

#endif
