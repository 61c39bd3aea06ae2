/* A progress gate lets threads through the serial part of a parallel job in order. */
#ifndef GF_CORE_GATE_H
#define GF_CORE_GATE_H

#include <pthread.h>
#include <stdbool.h>

typedef struct gf_gate {
    pthread_mutex_t lock;
    pthread_cond_t moved;
    int position; /* starts at 0; usually a row or a band */
    bool cancelled;
} gf_gate;

void gf_gate_init(gf_gate *gate);
void gf_gate_destroy(gf_gate *gate);

/*
 * Blocks until the gate has reached `position`; false once it is cancelled. The caller then
 * fails without a message, so that the pool reports the failure that caused the cancellation.
 */
bool gf_gate_wait(gf_gate *gate, int position);

void gf_gate_advance(gf_gate *gate, int position);
void gf_gate_cancel(gf_gate *gate);

#endif
