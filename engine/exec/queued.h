/*
 * Runs steps between two images in another program's GPU memory, on its stream, and waits for
 * nothing. Each step takes its whole input, so a chain is about one launch a step.
 */
#ifndef GF_ENGINE_EXEC_QUEUED_H
#define GF_ENGINE_EXEC_QUEUED_H

#include "device/queue.h"
#include "filters/plan.h"

typedef struct gf_queued_run {
    gf_queue *queue;
    void *stream;
    gf_view in, out; /* whole, at any stride; `in` has no rows for a step that reads nothing */
    bool overlap;    /* of those two */

    /* A smaller input is copied, which takes fewer launches than reading it where it lies. */
    size_t least_direct_bytes;

    const gf_call *calls; /* bound; they must stay so until the work is done */
    int count;
    gf_tier tier;
} gf_queued_run;

/* Not if a step needs the host's help on the way, or an image is so large that it needs bands. */
bool gf_can_queue(const gf_plan *plan);

bool gf_queue_calls(const gf_queued_run *run, gf_error *err);

#endif
