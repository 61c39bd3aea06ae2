/* Lets threads through the serial part of a parallel job in order. */
#ifndef GF_CORE_TURNSTILE_H
#define GF_CORE_TURNSTILE_H

#include <pthread.h>
#include <stdbool.h>

typedef struct gf_turnstile {
    pthread_mutex_t lock;
    pthread_cond_t moved;
    int position; /* starts at 0; usually a row or a band */
    bool cancelled;
} gf_turnstile;

void gf_turnstile_init(gf_turnstile *turnstile);
void gf_turnstile_destroy(gf_turnstile *turnstile);

/*
 * Blocks until the turnstile has reached `position`; false once it is cancelled. The caller then
 * fails without a message, so that the pool reports the failure that caused the cancellation.
 */
bool gf_turnstile_wait(gf_turnstile *turnstile, int position);

void gf_turnstile_advance(gf_turnstile *turnstile, int position);
void gf_turnstile_cancel(gf_turnstile *turnstile);

#endif
