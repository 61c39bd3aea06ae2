/* What the kernel parser owes any input, for the fuzzer and the mutation test. */
#ifndef GF_TESTS_KERNEL_RULES_H
#define GF_TESTS_KERNEL_RULES_H

#include <stddef.h>

#include "core/error.h"

/*
 * A refusal is one printable line. An accepted kernel has odd sides and finite weights, and reads
 * the same once written plainly. False, with the reason, if a rule is broken.
 */
bool check_kernel_text(const void *text, size_t size, bool *accepted, gf_error *err);

#endif
