/* The threads and the CPU that work runs on. A copy may give one job other threads, or its own
 * way to be interrupted. */
#ifndef GF_ENGINE_EXEC_CONTEXT_H
#define GF_ENGINE_EXEC_CONTEXT_H

#include "core/pool.h"
#include "device/device.h"

GF_BEGIN_C

typedef struct gf_context {
    gf_pool *pool;
    gf_device *cpu;
    bool (*interrupted)(void *arg); /* if set, any thread may ask it whether to give up */
    void *interrupted_arg;

    /* Tests change these, to get many small bands and a stand-in for the GPU. */
    size_t band_bytes;          /* 0 suits it to the device */
    size_t least_offload_bytes; /* smaller images are decoded and encoded on the CPU */
    size_t most_held_bytes;     /* of input and result, while auto tries the GPU */
    bool (*gpu_present)(void);
    int (*count_gpus)(gf_error *err);
    gf_device *(*open_gpu)(int index, gf_error *err);
} gf_context;

/* With 0 threads, uses every CPU that is allowed. Close the context even after an error. */
bool gf_context_open(gf_context *context, int threads, gf_error *err);
void gf_context_close(gf_context *context);

GF_INLINE bool gf_interrupted(const gf_context *context)
{
    return context->interrupted && context->interrupted(context->interrupted_arg);
}

GF_END_C

#endif
