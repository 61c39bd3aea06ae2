/*
 * Work on another program's cudaStream_t, which is never waited for. Blocks are allocated and freed
 * in that stream's order, so one may be released while queued work still uses it.
 */
#ifndef GF_DEVICE_QUEUE_H
#define GF_DEVICE_QUEUE_H

#include "core/step.h"

GF_BEGIN_C

typedef struct gf_queue gf_queue;

/* Any thread may call these. */
struct gf_queue {
    /* Refuses memory that is not this GPU's. A thread calls it before the next four. */
    bool (*admit)(gf_queue *queue, const gf_view *foreign, gf_error *err);

    /* With GF_GPU_SLACK on either side. */
    void *(*alloc)(gf_queue *queue, void *stream, size_t size, gf_error *err);
    void (*release)(gf_queue *queue, void *stream, void *block);

    /* The two views hold the same rows, at any stride. `imports` gives every NaN one form. */
    bool (*copy)(gf_queue *queue, void *stream, const gf_view *to, const gf_view *from,
                 bool imports, gf_error *err);

    /* Independent calls, on the stream that they share. Steps need only last until this returns. */
    bool (*run)(gf_queue *queue, const gf_call *calls, int count, gf_error *err);

    /* Waits for all the GPU's streams, since those that were used may be gone. */
    void (*drain)(gf_queue *queue);

    /* Frees the memory that it keeps for later blocks. */
    void (*trim)(gf_queue *queue);
    void (*close)(gf_queue *queue);
};

/* NULL if the GPU has no stream-ordered allocator, as some virtual ones do not. */
gf_queue *gf_cuda_queue_open(int gpu);

GF_END_C

#endif
