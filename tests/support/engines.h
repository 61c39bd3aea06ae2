/* JPEG engines for the stand-in GPU. libjpeg fills the planes, once a round is waited for. */
#ifndef GF_TESTS_ENGINES_H
#define GF_TESTS_ENGINES_H

#include <stdatomic.h>

#include "io/gpu/hardware.h"

enum { STAND_IN_ENGINES = 3 };

typedef enum engine_fault {
    ENGINES_SOUND,
    ENGINES_ABSENT,
    ENGINES_INEXACT, /* one sample of each file is off by one */
    ENGINES_FAILING,
    ENGINES_REFUSING,
} engine_fault;

typedef struct stand_in_engines_state {
    _Atomic(engine_fault) fault;
    atomic_int files, rounds, largest_round;

    /* If set, rounds after the self-check last until this is true. */
    bool (*rounds_may_end)(void);
} stand_in_engines_state;

extern stand_in_engines_state stand_in_engines;

gf_hardware_open_fn stand_in_engines_open;

#endif
