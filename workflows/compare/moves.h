/* Finds content that has moved, as a text diff finds lines: by their fingerprints. */
#ifndef GF_WORKFLOWS_COMPARE_MOVES_H
#define GF_WORKFLOWS_COMPARE_MOVES_H

#include "workflows/compare/pair.h"

/* Adds moves, of rows or else of columns, to a result with regions. `marks` cover the overlap. */
bool gf_find_moves(gf_context *context, const gf_pair *pair, const gf_view *marks,
                   gf_comparison *result, gf_error *err);

#endif
