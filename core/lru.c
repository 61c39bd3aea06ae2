#include "core/lru.h"

#include <string.h>

#include "core/memory.h"

enum { MAX_ENTRIES = 64 }; /* they are searched one by one */

typedef enum state { MAKING, READY, FAILED } state;

typedef struct gf_lru_entry {
    struct gf_lru_entry *next;
    gf_lru *lru;
    void (*destroy)(void *value);
    state state;
    int users;
    size_t bytes, key_size;
    uint8_t *key; /* follows the value */
    max_align_t value[];
} entry;

/* A thread that makes a value may help with the pool's other work meanwhile, which must not wait
 * for that very value. */
static _Thread_local int making;

void gf_lru_init(gf_lru *lru, size_t limit)
{
    *lru = (gf_lru){.limit = limit};
    pthread_mutex_init(&lru->lock, NULL);
    pthread_cond_init(&lru->made, NULL);
}

void gf_lru_destroy(gf_lru *lru)
{
    gf_lru_trim(lru);
    pthread_cond_destroy(&lru->made);
    pthread_mutex_destroy(&lru->lock);
}

static void evict_and_unlock(gf_lru *lru, bool all)
{
    entry *evicted = NULL;
    size_t bytes = 0;
    int count = 0;
    for (entry **link = &lru->entries, *e; (e = *link);) {
        const bool excess = count > 0 && (bytes + e->bytes > lru->limit || count >= MAX_ENTRIES);
        if (e->users == 0 && (all || excess || e->state == FAILED)) {
            *link = e->next;
            e->next = evicted;
            evicted = e;
        } else {
            bytes += e->bytes;
            count++;
            link = &e->next;
        }
    }
    pthread_mutex_unlock(&lru->lock);
    for (entry *e; (e = evicted); free(e)) {
        evicted = e->next;
        e->destroy(e->value);
    }
}

static bool matches(const entry *e, const gf_lru_request *r)
{
    return e->key_size == r->key_size + r->more_key_size &&
           memcmp(e->key, r->key, r->key_size) == 0 &&
           (!r->more_key_size || memcmp(e->key + r->key_size, r->more_key, r->more_key_size) == 0);
}

/* Takes a ready entry off the list. Entered and left with the lock held. */
static entry *find(gf_lru *lru, const gf_lru_request *request)
{
    for (entry **link = &lru->entries, *e; (e = *link);) {
        if (e->state == FAILED || (e->state == MAKING && making) || !matches(e, request)) {
            link = &e->next;
        } else if (e->state == MAKING) {
            pthread_cond_wait(&lru->made, &lru->lock);
            link = &lru->entries;
        } else {
            *link = e->next;
            return e;
        }
    }
    return NULL;
}

static entry *create(gf_lru *lru, const gf_lru_request *r, gf_error *err)
{
    const size_t key_size = r->key_size + r->more_key_size;
    entry *e = gf_alloc_zero(sizeof *e + r->value_size + key_size, err);
    if (!e)
        return NULL;
    *e = (entry){NULL, lru,      r->destroy, MAKING,
                 0,    r->bytes, key_size,   (uint8_t *)e->value + r->value_size};
    memcpy(e->key, r->key, r->key_size);
    if (r->more_key_size)
        memcpy(e->key + r->key_size, r->more_key, r->more_key_size);
    return e;
}

static void *make(entry *e, gf_lru_request *request, gf_error *err)
{
    making++;
    const bool ok = request->make(request, e->value, err);
    making--;
    pthread_mutex_lock(&e->lru->lock);
    e->state = ok ? READY : FAILED;
    e->users -= !ok;
    e->bytes = request->bytes;
    pthread_cond_broadcast(&e->lru->made);
    evict_and_unlock(e->lru, false);
    return ok ? e->value : NULL;
}

void *gf_lru_acquire(gf_lru *lru, gf_lru_request *request, gf_error *err)
{
    pthread_mutex_lock(&lru->lock);
    entry *const found = find(lru, request), *e = found ? found : create(lru, request, err);
    if (e) {
        e->users++;
        e->next = lru->entries;
        lru->entries = e;
    }
    evict_and_unlock(lru, false);
    return !e ? NULL : found ? e->value : make(e, request, err);
}

void gf_lru_release(void *value)
{
    if (!value)
        return;
    entry *e = (entry *)((uint8_t *)value - offsetof(entry, value));
    pthread_mutex_lock(&e->lru->lock);
    e->users--;
    evict_and_unlock(e->lru, false);
}

void gf_lru_trim(gf_lru *lru)
{
    pthread_mutex_lock(&lru->lock);
    evict_and_unlock(lru, true);
}
