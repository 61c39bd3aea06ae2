/* From a formula's step to machine code for a GPU. None of this needs a GPU or CUDA's headers. */
#ifndef GF_FILTERS_EXPR_COMPILE_H
#define GF_FILTERS_EXPR_COMPILE_H

#include "core/memory.h"
#include "core/step.h"

GF_BEGIN_C

#define GF_KERNEL_NAME "gf_compiled_formula"

typedef struct gf_gpu_target {
    int architecture; /* such as 90 */
    int multiprocessors;
    int cuda_major;
} gf_gpu_target;

/*
 * Fetches or compiles the step's kernel. False if that would not pay or does not work; neither is
 * an error, as the interpreter gives the same pixels. Free the buffers here even after a failure.
 */
bool gf_machine_code(const gf_step *step, gf_gpu_target target, gf_buffer *code);

/* Appends a whole CUDA program and a NUL. None of it is the user's text. */
bool gf_kernel_source(const gf_step *step, gf_buffer *source, gf_error *err);

/* Loads NVRTC and compiles. `options` ends with NULL. */
bool gf_nvrtc_compile(int cuda_major, const char *source, const char *const *options,
                      gf_buffer *code, gf_error *err);

/* A cache on disk, which any number of processes may share. What is damaged or absent is a miss. */
bool gf_cache_fetch(const gf_buffer *key, gf_buffer *value);
void gf_cache_store(const gf_buffer *key, const gf_buffer *value);

GF_END_C

#endif
