/* The queue of "cuda:1", where that is the stand-in. It runs the reference at once. */
#ifndef GF_TESTS_API_STAND_IN_QUEUE_H
#define GF_TESTS_API_STAND_IN_QUEUE_H

#include <stdatomic.h>

typedef struct queue_counts {
    atomic_int runs, copied_rows, drains;
} queue_counts;

extern queue_counts stand_in_queue;

#endif
