/* Buffers that threads take and give back, because fresh pages cost more than the work on them. */
#ifndef GF_IO_STASH_H
#define GF_IO_STASH_H

#include <pthread.h>

#include "core/memory.h"

typedef struct gf_stash {
    pthread_mutex_t lock;
    gf_buffer spare[64];
    int count;
} gf_stash;

void gf_stash_init(gf_stash *stash);
void gf_stash_destroy(gf_stash *stash);

/* An empty buffer: the one given back last, with its capacity, if there is any. */
gf_buffer gf_stash_take(gf_stash *stash);
void gf_stash_give(gf_stash *stash, gf_buffer buffer);

#endif
