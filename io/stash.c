#include "io/stash.h"

void gf_stash_init(gf_stash *stash)
{
    stash->count = 0;
    pthread_mutex_init(&stash->lock, NULL);
}

void gf_stash_destroy(gf_stash *stash)
{
    while (stash->count > 0)
        gf_buffer_free(&stash->spare[--stash->count]);
    pthread_mutex_destroy(&stash->lock);
}

gf_buffer gf_stash_take(gf_stash *stash)
{
    pthread_mutex_lock(&stash->lock);
    gf_buffer buffer = stash->count > 0 ? stash->spare[--stash->count] : (gf_buffer){0};
    pthread_mutex_unlock(&stash->lock);
    buffer.size = 0;
    return buffer;
}

void gf_stash_give(gf_stash *stash, gf_buffer buffer)
{
    pthread_mutex_lock(&stash->lock);
    const bool room = stash->count < GF_COUNT(stash->spare);
    if (room)
        stash->spare[stash->count++] = buffer;
    pthread_mutex_unlock(&stash->lock);
    if (!room)
        gf_buffer_free(&buffer);
}
