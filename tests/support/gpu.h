/* GPUs for tests: the real one, and a stand-in. */
#ifndef GF_TESTS_GPU_H
#define GF_TESTS_GPU_H

#include <stdatomic.h>

#include "device/device.h"
#include "filters/op.h"

/* Whether there is a GPU. If one is required and there is none, ends the program as failed. */
bool has_gpu(void);

/* The first GPU. Without one, says so and ends the program as skipped, unless one is required. */
gf_device *gpu_or_skip(void);

/*
 * The stand-in runs the reference, but is stricter than a GPU. Queued work happens only at the
 * wait, and until then a download's target holds garbage. Its memory cannot be touched from the
 * host, and starts as garbage too. It aborts if it is given memory of the wrong kind or alignment,
 * or if a block is freed that queued work uses. Work that is never waited for is never done.
 */
typedef struct stand_in_state {
    atomic_int fail_after; /* this many calls succeed and the rest fail; negative for never */
    atomic_int calls, live_blocks, live_streams;
    atomic_int opened, allocations, runs[2];   /* runs are counted for even and odd GPUs apart */
    atomic_int waits, prepared, prepared_runs; /* kernels that it compiled, and their runs */
    atomic_int grouped_runs;                   /* of the runs, those that came with others */
    atomic_llong uploaded, downloaded;         /* bytes */
    atomic_llong held, most_held;              /* bytes of its own memory */
    _Atomic(gf_layout) uploaded_layout;
} stand_in_state;

/* Shared by all stand-ins, so that it outlives those that the engine opens and closes. */
extern stand_in_state stand_in;

/* How many bytes its memory has; 0 for any number. */
extern long long stand_in_capacity;

/* It pretends to compile a kernel for images of so many pixels in all; 0 for never. */
extern long long stand_in_compiles_from;

/* Where the host can reach an address in its memory. */
void *stand_in_reveal(const void *address);

void stand_in_reset(int fail_after);
gf_device *stand_in_open(int index, gf_error *err);

/* Plans a transposition that claims to be heavy, so that auto takes the GPU for small images. */
bool plan_heavy(gf_plan *plan, const gf_value *values, gf_error *err);

#endif
