/*
 * GPU memory that callers keep. A few blocks that they have released wait for results of the same
 * size, since a loader would otherwise map and unmap every batch.
 */
#ifndef GF_API_RESULTS_H
#define GF_API_RESULTS_H

#include <pthread.h>

#include "device/device.h"

typedef struct gf_result_block {
    void *data;
    size_t size;
} gf_result_block;

enum { GF_MOST_SPARE_RESULTS = 4 };

typedef struct gf_results {
    gf_device *gpu;    /* without a buffer cache */
    size_t most_bytes; /* of all the spares */
    pthread_mutex_t lock;
    gf_result_block spares[GF_MOST_SPARE_RESULTS]; /* the oldest first */
    int count;
} gf_results;

/* It owns the device. */
void gf_results_open(gf_results *results, gf_device *gpu, size_t most_bytes);
void gf_results_close(gf_results *results);

void *gf_results_take(gf_results *results, size_t size, gf_error *err);

/* No queued work may still use it, unless `most_bytes` is 0. */
void gf_results_give(gf_results *results, gf_result_block block);

/* Frees the spares. */
void gf_results_trim(gf_results *results);

#endif
