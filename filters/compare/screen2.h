/*
 * screen2, which docs/screen-rule.md explains. Its verdicts are frozen: a change to any number or
 * rounding in its files makes a new metric.
 *
 * It revises screen1's marks, a row of cells at a time. First it excuses more (screen2_excuse.c),
 * mostly where a line of text has drifted (screen2_drift.c). Then it blames changes that screen1
 * takes for noise (screen2_blame.c). A `side` is 0 for A and 1 for B, and "own" and "other" are the
 * two images as one side sees them.
 */
#ifndef GF_FILTERS_COMPARE_SCREEN2_H
#define GF_FILTERS_COMPARE_SCREEN2_H

#include "filters/compare/screen2_dsp.h"

gf_kernel gf_screen2_ref;
GF_ISA_DECLARE(gf_kernel, gf_screen2_cpu);

enum {
    GF_SCREEN2_LINE_REACH = 16,   /* rows by which a line of text may exceed its middle cells */
    GF_SCREEN2_FOLLOW_DOWN = 6,   /* cells above and below a line that may follow its drift... */
    GF_SCREEN2_FOLLOW_ACROSS = 3, /* ...and to either side */
    GF_SCREEN2_MOST_LIFT = 2,     /* pixels by which a line may lie higher or lower */

    GF_SCREEN2_HALO = (1 + GF_SCREEN2_FOLLOW_DOWN) * GF_SCREEN_CELL + GF_SCREEN2_LINE_REACH,
};

enum { GF_MOST_SLOTS = 128 };

/* Rows that are made when first needed, and kept until one that is `slots` away is. */
typedef struct gf_ring {
    uint8_t *bytes;
    size_t row_bytes;
    int slots; /* a power of two */
    int held[GF_MOST_SLOTS];
} gf_ring;

/* `fresh` tells whether the row has yet to be filled. */
GF_INLINE void *gf_ring_row(gf_ring *ring, int index, bool *fresh)
{
    const int slot = index & (ring->slots - 1);
    *fresh = ring->held[slot] != index;
    ring->held[slot] = index;
    return ring->bytes + slot * ring->row_bytes;
}

/* Where the other image has a cell's content, as sets of moves. */
typedef struct gf_moves_seen {
    uint64_t drifts; /* bit GF_DRIFTS / 2 + pixels to the right */
    uint64_t lifts;  /* bit GF_SCREEN2_MOST_LIFT + pixels down */
} gf_moves_seen;

/* A cell of a line of text. */
typedef struct gf_inked_cell {
    int column;
    int16_t variation, contrast; /* the sum and the greatest of its strip's variations */
    int16_t penalty;             /* for a pixel of change in the drift */
    int16_t drift, cost;
    gf_drift_costs totals; /* of the best alignments that end here */
} gf_inked_cell;

typedef struct gf_screen2 {
    const gf_screen2_dsp *dsp;
    gf_view images[2], marks;
    int width, height, channels;
    int columns;     /* of cells */
    ptrdiff_t pitch; /* between the planes of a row, which have GF_SCREEN2_PAD on either side */
    gf_ring levels, greys, cells, moves;
    gf_inked_cell *line;

    /* The strips with moves that reach the row of cells that was last asked about. */
    const gf_moves_seen *strips[2 * GF_SCREEN2_FOLLOW_DOWN + 1];
    int strip_count, strips_row;
} gf_screen2;

/* Revises the marks that screen1 has left in the call's output. */
void gf_screen2_revise(const gf_call *call, const gf_screen2_dsp *dsp);

/* ---- screen2_rows.c. Any row may be asked for: images continue by repeating their edges. */

/* Lays the rings out from `scratch`, which may be NULL, and returns the bytes that they take. */
size_t gf_screen2_lay_out(gf_screen2 *s, gf_shape shape, void *scratch);

/* The first channel; the others follow at the pitch. */
const uint8_t *gf_screen2_levels(gf_screen2 *s, int side, int y);
const uint8_t *gf_screen2_grey(gf_screen2 *s, int side, int y);
gf_cell_row gf_screen2_cells(gf_screen2 *s, int side, int row);

/* ---- screen2_drift.c */

/* Of the lines near a cell. Both sets are empty if none has drifted. */
gf_moves_seen gf_screen2_moves_near(gf_screen2 *s, int side, int column, int row);

/* ---- The two revisions of a row of cells, of which `rows` are in the band. */

void gf_screen2_excuse(gf_screen2 *s, int row, gf_rows rows);
void gf_screen2_blame(gf_screen2 *s, int row, gf_rows rows);

GF_INLINE bool gf_screen2_off(int a, int b)
{
    return abs(a - b) > GF_SCREEN_DITHER;
}

GF_INLINE bool gf_screen2_cell_has(const gf_screen2 *s, int column, gf_rows rows, gf_mark mark)
{
    const int left = column * GF_SCREEN_CELL, right = GF_MIN(left + GF_SCREEN_CELL, s->width);
    for (int y = rows.top; y < rows.bottom; y++)
        for (int x = left; x < right; x++)
            if (gf_row(&s->marks, y)[x] == mark)
                return true;
    return false;
}

#endif
