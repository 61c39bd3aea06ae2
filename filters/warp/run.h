/* What the two files of the tuned CPU kernel share. Only they include this. */
#ifndef GF_FILTERS_WARP_RUN_H
#define GF_FILTERS_WARP_RUN_H

#include "core/unroll.h"
#include "filters/warp/formula.h"

#ifdef __AVX2__
#include <immintrin.h>
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

enum {
    RUN = 64,
    BLOCK_ROWS = 32,
    MARGIN = GF_WARP_MAX_TAPS / 2,
};

typedef float floats __attribute__((vector_size(4 * LANES), may_alias));
typedef int words __attribute__((vector_size(4 * LANES)));
typedef double doubles __attribute__((vector_size(4 * LANES)));
typedef int64_t longs __attribute__((vector_size(4 * LANES), may_alias));
typedef int narrow_words __attribute__((vector_size(2 * LANES), may_alias));
typedef float run_floats[RUN] __attribute__((aligned(64)));

/* Positions in the input, as gf_warp_split() gives them. */
typedef struct places {
    run_floats tx, ty;
    int64_t offset[RUN]; /* of those pixels, in bytes */
    int x[RUN], y[RUN];  /* unless `inside` */
    bool inside; /* all are so far from the edges that only the picture shows, and loads are safe */
} places;

typedef struct run {
    places at;
    run_floats wx[GF_WARP_MAX_TAPS], wy[GF_WARP_MAX_TAPS];
    run_floats terms[4], shown;
    double x[RUN], y[RUN], inverse_w[RUN];
    gf_warp_args args;
    gf_view in;
    int count;       /* of pixels that are wanted; the others are harmless */
    int load_pixels; /* that the loads of a row of taps reach, and at least MARGIN */
    uint8_t fill[RUN * sizeof(gf_fill)];
} run;

GF_INLINE bool is_inside(const run *r, int x, int y)
{
    return (x >= MARGIN) & (x < r->in.shape.width - r->load_pixels) & (y >= MARGIN) &
           (y < r->in.shape.height - MARGIN);
}

/* Mixes the taps at the places that were last split. */
void GF_ISA_NAME(gf_warp_mix_run)(run_floats *terms, run *r);

/* Turns the run's terms into pixels, and writes all RUN of them. */
void GF_ISA_NAME(gf_warp_store_run)(uint8_t *to, const run *r);

#endif
