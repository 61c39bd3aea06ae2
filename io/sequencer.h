/*
 * Writes the encoded bands of an image in order, whatever order they are finished in. A band that
 * is early is parked, so that its thread can go on to another.
 */
#ifndef GF_IO_SEQUENCER_H
#define GF_IO_SEQUENCER_H

#include "core/image.h"
#include "io/buffer_pool.h"
#include "io/fs/output.h"

typedef struct gf_packet {
    gf_rows rows;
    gf_buffer bytes;
} gf_packet;

typedef struct gf_sequencer {
    gf_output *output;
    gf_buffer_pool spare; /* buffers for packets come from here, and return when they are written */
    pthread_mutex_t lock;
    pthread_cond_t moved;
    int next_row; /* the rows above it are written */
    bool cancelled;
    gf_packet parked[128];
    int parked_count, parked_limit;
} gf_sequencer;

void gf_sequencer_init(gf_sequencer *sequencer, gf_output *output, int threads);
void gf_sequencer_destroy(gf_sequencer *sequencer);

/* Takes over the packet's buffer. Waits if too many are parked; fails silently once cancelled. */
bool gf_sequencer_submit(gf_sequencer *sequencer, gf_packet packet, gf_error *err);

void gf_sequencer_cancel(gf_sequencer *sequencer);

#endif
