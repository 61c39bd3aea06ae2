/* Buffers that threads take and give back, because fresh pages cost more than the work on them. */
#ifndef GF_IO_BUFFER_POOL_H
#define GF_IO_BUFFER_POOL_H

#include <pthread.h>

#include "core/memory.h"

typedef struct gf_buffer_pool {
    pthread_mutex_t lock;
    gf_buffer spare[64];
    int count;
} gf_buffer_pool;

void gf_buffer_pool_init(gf_buffer_pool *pool);
void gf_buffer_pool_destroy(gf_buffer_pool *pool);

/* An empty buffer: the one given back last, with its capacity, if there is any. */
gf_buffer gf_buffer_pool_take(gf_buffer_pool *pool);
void gf_buffer_pool_give(gf_buffer_pool *pool, gf_buffer buffer);

#endif
