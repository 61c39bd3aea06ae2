#include "io/sequencer.h"

void gf_sequencer_init(gf_sequencer *s, gf_output *output, int threads)
{
    *s = (gf_sequencer){
        .output = output,
        .parked_limit = GF_CLAMP(threads, 1, GF_COUNT(s->parked) / 2) * 2,
    };
    gf_buffer_pool_init(&s->spare);
    pthread_mutex_init(&s->lock, NULL);
    pthread_cond_init(&s->moved, NULL);
}

void gf_sequencer_destroy(gf_sequencer *s)
{
    for (int i = 0; i < s->parked_count; i++)
        gf_buffer_free(&s->parked[i].bytes);
    gf_buffer_pool_destroy(&s->spare);
    pthread_cond_destroy(&s->moved);
    pthread_mutex_destroy(&s->lock);
}

static bool unpark_next(gf_sequencer *s, gf_packet *packet)
{
    for (int i = 0; i < s->parked_count; i++) {
        if (s->parked[i].rows.top == s->next_row) {
            *packet = s->parked[i];
            s->parked[i] = s->parked[--s->parked_count];
            return true;
        }
    }
    return false;
}

/* Only one thread can hold the packet whose turn it is, so it writes without the lock. */
static bool write_run(gf_sequencer *s, gf_packet packet, gf_error *err)
{
    do {
        pthread_mutex_unlock(&s->lock);
        pthread_cond_broadcast(&s->moved);
        const bool written = gf_output_write(s->output, packet.bytes.data, packet.bytes.size, err);
        gf_buffer_pool_give(&s->spare, packet.bytes);
        pthread_mutex_lock(&s->lock);
        if (written)
            s->next_row = packet.rows.bottom;
        else
            s->cancelled = true;
    } while (!s->cancelled && unpark_next(s, &packet));
    pthread_cond_broadcast(&s->moved);
    return !s->cancelled;
}

bool gf_sequencer_submit(gf_sequencer *s, gf_packet packet, gf_error *err)
{
    pthread_mutex_lock(&s->lock);
    while (!s->cancelled && packet.rows.top != s->next_row && s->parked_count == s->parked_limit)
        pthread_cond_wait(&s->moved, &s->lock);

    bool ok = !s->cancelled;
    if (!ok)
        gf_buffer_free(&packet.bytes);
    else if (packet.rows.top == s->next_row)
        ok = write_run(s, packet, err);
    else
        s->parked[s->parked_count++] = packet;
    pthread_mutex_unlock(&s->lock);
    return ok;
}

void gf_sequencer_cancel(gf_sequencer *s)
{
    pthread_mutex_lock(&s->lock);
    s->cancelled = true;
    pthread_mutex_unlock(&s->lock);
    pthread_cond_broadcast(&s->moved);
}
