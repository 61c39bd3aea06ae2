#include "core/pool.h"

#include <limits.h>
#include <pthread.h>

#include "core/memory.h"

typedef struct job {
    struct job *next;
    gf_work_fn *work;
    void *arg;
    int items, next_item;
    int workers, next_worker;
    int helpers; /* threads now at work on it, besides the caller */
    bool failed;
    int blamed; /* the item whose message is in `err` */
    gf_error *err;
} job;

struct gf_pool {
    pthread_mutex_t lock;  /* guards the pool and its jobs */
    pthread_cond_t posted; /* wakes helpers */
    pthread_cond_t left;   /* wakes callers, when their helpers leave or there is more to do */
    job *jobs;             /* the newest first */
    bool closing;
    int threads, started;
    pthread_t helpers[];
};

static bool has_items(const job *j)
{
    return !j->failed && j->next_item < j->items;
}

/* Takes a worker slot and does items until none are left. Entered and left with the lock held. */
static void work_on(gf_pool *pool, job *j)
{
    const int worker = j->next_worker++;
    while (has_items(j)) {
        const int item = j->next_item++;
        gf_error err;
        err.text[0] = '\0';
        pthread_mutex_unlock(&pool->lock);
        const bool ok = j->work(j->arg, item, worker, &err);
        pthread_mutex_lock(&pool->lock);
        j->failed |= !ok;
        if (!ok && err.text[0] && item < j->blamed) {
            j->blamed = item;
            *j->err = err;
        }
    }
}

/* Works on a job that is newer than `limit` and has a free slot, if there is one. */
static bool help(gf_pool *pool, const job *limit)
{
    job *j = pool->jobs;
    while (j != limit && !(has_items(j) && j->next_worker < j->workers))
        j = j->next;
    if (j == limit)
        return false;
    j->helpers++;
    work_on(pool, j);
    if (--j->helpers == 0)
        pthread_cond_broadcast(&pool->left);
    return true;
}

static void *helper_main(void *arg)
{
    gf_pool *pool = arg;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing)
        if (!help(pool, NULL))
            pthread_cond_wait(&pool->posted, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A thread that will not start is no error: the others do its share. */
static void start_helpers(gf_pool *pool, int wanted)
{
    while (pool->started < GF_MIN(wanted, pool->threads - 1) &&
           pthread_create(&pool->helpers[pool->started], NULL, helper_main, pool) == 0)
        pool->started++;
}

gf_pool *gf_pool_create(int threads, gf_error *err)
{
    gf_pool *pool = gf_alloc_zero(sizeof *pool + threads * sizeof(pthread_t), err);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->left, NULL);
    pool->threads = threads;
    return pool;
}

void gf_pool_destroy(gf_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->helpers[i], NULL);
    pthread_cond_destroy(&pool->left);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int gf_pool_threads(const gf_pool *pool)
{
    return pool->threads;
}

bool gf_pool_run(gf_pool *pool, int items, int workers, gf_work_fn *work, void *arg, gf_error *err)
{
    job j = {.work = work, .arg = arg, .items = items, .workers = workers, .err = err};
    j.blamed = INT_MAX;

    pthread_mutex_lock(&pool->lock);
    j.next = pool->jobs;
    pool->jobs = &j;
    start_helpers(pool, GF_MIN(items, workers) - 1);
    pthread_cond_broadcast(&pool->posted);
    pthread_cond_broadcast(&pool->left);

    /* The last items may post jobs of their own. Older jobs could be waiting for this one. */
    work_on(pool, &j);
    while (j.helpers > 0)
        if (!help(pool, &j))
            pthread_cond_wait(&pool->left, &pool->lock);

    job **link = &pool->jobs;
    while (*link != &j)
        link = &(*link)->next;
    *link = j.next;
    pthread_mutex_unlock(&pool->lock);

    if (j.failed && j.blamed == INT_MAX)
        return gf_fail(err, "the work was cancelled");
    return !j.failed;
}
