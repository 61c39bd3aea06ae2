/* With these linked in, "cuda:1" is the stand-in. CMakeLists.txt has the linker's options. */
#ifndef GF_TESTS_API_STAND_IN_CUDA_H
#define GF_TESTS_API_STAND_IN_CUDA_H

#include "core/image.h"

/* A copy from or to a caller's memory fails on any other. */
extern void *expected_stream;

/* From the host's addresses to the stand-in's, and back. */
void *disguise(void *address);
gf_view revealed(gf_view view);

/* Those of a foreign_memory. */
void *lend(const void *bytes, size_t size);
void reclaim(void *block, void *bytes, size_t size);

#endif
