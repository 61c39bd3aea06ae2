#include "io/buffer_pool.h"

void gf_buffer_pool_init(gf_buffer_pool *pool)
{
    pool->count = 0;
    pthread_mutex_init(&pool->lock, NULL);
}

void gf_buffer_pool_destroy(gf_buffer_pool *pool)
{
    while (pool->count > 0)
        gf_buffer_free(&pool->spare[--pool->count]);
    pthread_mutex_destroy(&pool->lock);
}

gf_buffer gf_buffer_pool_take(gf_buffer_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    gf_buffer buffer = pool->count > 0 ? pool->spare[--pool->count] : (gf_buffer){0};
    pthread_mutex_unlock(&pool->lock);
    buffer.size = 0;
    return buffer;
}

void gf_buffer_pool_give(gf_buffer_pool *pool, gf_buffer buffer)
{
    pthread_mutex_lock(&pool->lock);
    const bool room = pool->count < GF_COUNT(pool->spare);
    if (room)
        pool->spare[pool->count++] = buffer;
    pthread_mutex_unlock(&pool->lock);
    if (!room)
        gf_buffer_free(&buffer);
}
