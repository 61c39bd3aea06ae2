/* Holds gf_tensor_load() on any device to the reference. */
#ifndef GF_TESTS_API_TENSORS_H
#define GF_TESTS_API_TENSORS_H

#include "tests/api/views.h"

GF_BEGIN_C

/*
 * Random files, some of them damaged, with random options. `foreign` is NULL for host memory alone;
 * `fetch` then is too, and otherwise reads CUDA memory that the library has allocated.
 */
void check_tensors(gf_context *context, const foreign_memory *foreign,
                   void (*fetch)(void *bytes, const void *block, size_t size), int rounds);

GF_END_C

#endif
