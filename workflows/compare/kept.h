/*
 * What is kept of a streamed pair once it must fail: the rows around its differences, and for a
 * picture all of B's. Those that were equal and are wanted after all are decoded again.
 */
#ifndef GF_WORKFLOWS_COMPARE_KEPT_H
#define GF_WORKFLOWS_COMPARE_KEPT_H

#include "workflows/compare/cursor.h"
#include "workflows/compare/frame.h"
#include "workflows/compare/window.h"

/* All zero until then. The rows lie in the frame's pair and marks. */
typedef struct gf_kept {
    gf_frame *f;
    gf_shape shape;
    bool *held[2]; /* for each row of A and of B */
    int rows;      /* of A */
} gf_kept;

/* Free it even after an error. */
bool gf_keep_from_now(gf_kept *kept, gf_frame *f, gf_window *window, gf_error *err);
void gf_kept_free(gf_kept *kept);

/* A row is `eventful` if it has a metric's mark, or it or its neighbour differs. */
void gf_keep_row(gf_kept *kept, const gf_window *window, const gf_view *marks, int y,
                 bool eventful);

/* The caller will fill all the rows from `top` itself. */
void gf_keep_rest(gf_kept *kept, int top);

/* Once the frame has its result: adds the moves, and readies it for a picture. `a` is A's file. */
bool gf_explain_failure(gf_kept *kept, const gf_cursor *a, gf_error *err);

#endif
