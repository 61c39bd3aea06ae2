/*
 * A bounded cache that any thread may use. Values that are in use stay, and so does the newest; of
 * the others, the least recently used go first. No lock is held while a value is made.
 */
#ifndef GF_CORE_LRU_H
#define GF_CORE_LRU_H

#include <pthread.h>
#include <stddef.h>

#include "core/error.h"

GF_BEGIN_C

typedef struct gf_lru {
    pthread_mutex_t lock; /* guards the entries */
    pthread_cond_t made;
    struct gf_lru_entry *entries; /* the most recently used first */
    size_t limit;                 /* of the bytes that they stand for */
} gf_lru;

typedef struct gf_lru_request {
    const void *key, *more_key; /* compared as bytes, so without padding */
    size_t key_size, more_key_size;

    size_t value_size;
    size_t bytes; /* that the value stands for; `make` may correct it */

    /* The value starts out zeroed, and is destroyed even if this fails. */
    bool (*make)(struct gf_lru_request *request, void *value, gf_error *err);
    void (*destroy)(void *value);
    void *arg;
} gf_lru_request;

void gf_lru_init(gf_lru *lru, size_t limit);
void gf_lru_destroy(gf_lru *lru);

/* Finds the value, waits for the thread that is making it, or makes it. */
void *gf_lru_acquire(gf_lru *lru, gf_lru_request *request, gf_error *err);

/* NULL is allowed. */
void gf_lru_release(void *value);

/* Destroys every value that is not in use. */
void gf_lru_trim(gf_lru *lru);

GF_END_C

#endif
