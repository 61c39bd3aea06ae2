#include "core/turnstile.h"

void gf_turnstile_init(gf_turnstile *turnstile)
{
    *turnstile = (gf_turnstile){0};
    pthread_mutex_init(&turnstile->lock, NULL);
    pthread_cond_init(&turnstile->moved, NULL);
}

void gf_turnstile_destroy(gf_turnstile *turnstile)
{
    pthread_cond_destroy(&turnstile->moved);
    pthread_mutex_destroy(&turnstile->lock);
}

bool gf_turnstile_wait(gf_turnstile *turnstile, int position)
{
    pthread_mutex_lock(&turnstile->lock);
    while (turnstile->position < position && !turnstile->cancelled)
        pthread_cond_wait(&turnstile->moved, &turnstile->lock);
    const bool open = !turnstile->cancelled;
    pthread_mutex_unlock(&turnstile->lock);
    return open;
}

void gf_turnstile_advance(gf_turnstile *turnstile, int position)
{
    pthread_mutex_lock(&turnstile->lock);
    turnstile->position = position;
    pthread_mutex_unlock(&turnstile->lock);
    pthread_cond_broadcast(&turnstile->moved);
}

void gf_turnstile_cancel(gf_turnstile *turnstile)
{
    pthread_mutex_lock(&turnstile->lock);
    turnstile->cancelled = true;
    pthread_mutex_unlock(&turnstile->lock);
    pthread_cond_broadcast(&turnstile->moved);
}
