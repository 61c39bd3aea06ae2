/* Finds content that has moved, as a text diff finds lines: by their fingerprints. */
#ifndef GF_WORKFLOWS_COMPARE_MOVES_H
#define GF_WORKFLOWS_COMPARE_MOVES_H

#include "workflows/compare/pair.h"

/* Which rows a pair holds, where it lacks some that are equal in both and have no marks. */
typedef struct gf_held_rows {
    const bool *a, *b; /* B has all of A's, and the marks have A's */
    bool wanting;      /* set if moves cannot be ruled out until B has every row */
} gf_held_rows;

/*
 * Adds moves, of rows or else of columns, to a result with regions. `marks` cover the overlap.
 * `held` is NULL for whole images. A's rows include those next to any that differ.
 */
bool gf_find_moves(gf_context *context, const gf_pair *pair, const gf_view *marks,
                   gf_held_rows *held, gf_comparison *result, gf_error *err);

#endif
