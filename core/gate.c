#include "core/gate.h"

void gf_gate_init(gf_gate *gate)
{
    *gate = (gf_gate){0};
    pthread_mutex_init(&gate->lock, NULL);
    pthread_cond_init(&gate->moved, NULL);
}

void gf_gate_destroy(gf_gate *gate)
{
    pthread_cond_destroy(&gate->moved);
    pthread_mutex_destroy(&gate->lock);
}

bool gf_gate_wait(gf_gate *gate, int position)
{
    pthread_mutex_lock(&gate->lock);
    while (gate->position < position && !gate->cancelled)
        pthread_cond_wait(&gate->moved, &gate->lock);
    const bool open = !gate->cancelled;
    pthread_mutex_unlock(&gate->lock);
    return open;
}

void gf_gate_advance(gf_gate *gate, int position)
{
    pthread_mutex_lock(&gate->lock);
    gate->position = position;
    pthread_mutex_unlock(&gate->lock);
    pthread_cond_broadcast(&gate->moved);
}

void gf_gate_cancel(gf_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    gate->cancelled = true;
    pthread_mutex_unlock(&gate->lock);
    pthread_cond_broadcast(&gate->moved);
}
