/* When an animation's frames are shown. */
#ifndef GF_IO_TIMING_H
#define GF_IO_TIMING_H

#include <stdbool.h>
#include <stdint.h>

enum {
    GF_MAX_FRAMES = 1000000
}; /* of an animation that is read, and of any file that is written */

/* All zero for a still image or a page. */
typedef struct gf_timing {
    bool animated;
    bool unplayed;                  /* it is APNG's picture for viewers that cannot animate */
    uint32_t plays;                 /* of the whole animation; 0 is for ever */
    uint32_t ticks, ticks_a_second; /* how long the frame stays */
} gf_timing;

/* The delay in other units, to the nearest. */
static inline uint64_t gf_delay_in(gf_timing timing, uint32_t units_a_second)
{
    return ((uint64_t)timing.ticks * units_a_second + timing.ticks_a_second / 2) /
           timing.ticks_a_second;
}

#endif
