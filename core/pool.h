/* The one thread pool that codecs and filters share. */
#ifndef GF_CORE_POOL_H
#define GF_CORE_POOL_H

#include "core/error.h"

GF_BEGIN_C

typedef struct gf_pool gf_pool;

/* Does one item. No two items run at once in the same `worker` slot, so a slot can own buffers. */
typedef bool gf_work_fn(void *arg, int item, int worker, gf_error *err);

/* `threads` includes the caller. The others start when there is first work for them. */
gf_pool *gf_pool_create(int threads, gf_error *err);
void gf_pool_destroy(gf_pool *pool);
int gf_pool_threads(const gf_pool *pool);

/*
 * Runs `work` on items 0 to `items` - 1, in slots 0 to `workers` - 1, and returns when all are
 * done. Items start in order, each on the first thread to come free, so an item may wait for an
 * earlier one. After a failure no more start, and the earliest failing item with a message is
 * reported. Any thread may call this, even from inside an item.
 */
bool gf_pool_run(gf_pool *pool, int items, int workers, gf_work_fn *work, void *arg, gf_error *err);

GF_END_C

#endif
