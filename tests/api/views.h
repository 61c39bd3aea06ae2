/* Holds the C library to the reference, on images that lie anywhere in a caller's memory. */
#ifndef GF_TESTS_API_VIEWS_H
#define GF_TESTS_API_VIEWS_H

#include "core/compiler.h"
#include "include/gpufilter.h"

GF_BEGIN_C

/* Asserts that a call fails, with these words in a gf_failure called `why`. */
#define assert_fails(call, words)                                                                  \
    do {                                                                                           \
        assert_false(call);                                                                        \
        if (!strstr(why.message, words))                                                           \
            fail_test("\"%s\" lacks \"%s\"", why.message, words);                                  \
    } while (0)

/* The caller's side of CUDA memory. */
typedef struct foreign_memory {
    void *(*lend)(const void *bytes, size_t size);          /* a block with these contents */
    void (*reclaim)(void *block, void *bytes, size_t size); /* reads it back, and frees it */
    void *stream;
    void (*finish)(void); /* waits for that stream; NULL if nothing stays queued */
} foreign_memory;

/* `foreign` is NULL for host memory alone. `scale` enlarges the images. Both write files in the
 * working directory. */
void check_chains(gf_context *context, const foreign_memory *foreign, int rounds, int scale);
void check_files_and_comparisons(gf_context *context, const foreign_memory *foreign, int rounds);

/* Every operation's examples, through gf_chain_enqueue(). */
void check_queued_operations(gf_context *context, const foreign_memory *foreign, int rounds);

GF_END_C

#endif
