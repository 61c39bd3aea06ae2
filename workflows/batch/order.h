/* The order in which a batch's files are done, and what they promise a GPU. */
#ifndef GF_WORKFLOWS_BATCH_ORDER_H
#define GF_WORKFLOWS_BATCH_ORDER_H

#include "workflows/batch/state.h"

typedef struct gf_ordered_file {
    gf_entry *entry;
    double weight;
    bool shared; /* among threads */
} gf_ordered_file;

typedef struct gf_batch_order {
    const gf_batch_state *s;
    gf_ordered_file *files; /* the caller frees them */
    int count;
    double weight; /* of them all */
} gf_batch_order;

/* Large files go first, and those that could keep the rest waiting let idle threads help. */
bool gf_order_files(gf_batch_order *order, const gf_batch_state *s, gf_error *err);

/* By a few files' headers. `decoding` gets the GPU's seconds for those that it would decode. */
gf_estimate gf_estimate_batch(const gf_batch_order *order, double *decoding);

#endif
