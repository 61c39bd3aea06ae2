/* What screen2 derives from the images, row by row. */
#include "filters/compare/screen2.h"

#include <limits.h>

enum { CELL = GF_SCREEN_CELL, PAD = GF_SCREEN2_PAD, PAD_CELLS = PAD / CELL };

_Static_assert(2 * GF_SCREEN2_HALO + CELL <= GF_MOST_SLOTS,
               "the greys that reach a cell fit a ring");

/* The profile; three bytes and a sum for each cell. */
static size_t cell_row_bytes(const gf_screen2 *s)
{
    return s->pitch + 5 * (s->pitch / CELL);
}

static size_t place(gf_ring *ring, int slots, int rows, size_t row_bytes, uint8_t *scratch,
                    size_t used)
{
    *ring = (gf_ring){scratch ? scratch + used : NULL, GF_ROUND_UP(row_bytes, 64), .slots = slots};
    for (int i = 0; i < slots; i++)
        ring->held[i] = INT_MIN;
    return used + GF_MIN(slots, rows) * ring->row_bytes;
}

size_t gf_screen2_lay_out(gf_screen2 *s, gf_shape shape, void *scratch)
{
    s->width = shape.width;
    s->height = shape.height;
    s->channels = gf_channels(shape.layout);
    s->columns = GF_DIV_UP(shape.width, CELL);
    s->pitch = GF_ROUND_UP((ptrdiff_t)shape.width + 2 * PAD, 64);
    const int cell_rows = GF_DIV_UP(shape.height, CELL);
    size_t used = place(&s->levels, 32, s->height, 2 * s->pitch * s->channels, scratch, 0);
    used = place(&s->greys, GF_MOST_SLOTS, s->height, 2 * s->pitch, scratch, used);
    used = place(&s->cells, 32, cell_rows + 2, 2 * cell_row_bytes(s), scratch, used);
    used = place(&s->moves, 16, cell_rows, (2 * (size_t)s->columns + 1) * sizeof(gf_moves_seen),
                 scratch, used);
    s->line = scratch ? (gf_inked_cell *)((uint8_t *)scratch + used) : NULL;
    return used + s->columns * sizeof *s->line;
}

static void repeat_ends(const gf_screen2 *s, uint8_t *plane)
{
    memset(plane - PAD, plane[0], PAD);
    memset(plane + s->width, plane[s->width - 1], s->pitch - PAD - s->width);
}

const uint8_t *gf_screen2_levels(gf_screen2 *s, int side, int y)
{
    y = GF_CLAMP(y, 0, s->height - 1);
    bool fresh;
    uint8_t *row = (uint8_t *)gf_ring_row(&s->levels, y, &fresh) + PAD;
    for (int i = 0; fresh && i < 2; i++) {
        uint8_t *planes = row + i * s->channels * s->pitch;
        s->dsp->split(planes, s->pitch, gf_row(&s->images[i], y), s->images[i].shape);
        for (int channel = 0; channel < s->channels; channel++)
            repeat_ends(s, planes + channel * s->pitch);
    }
    return row + side * s->channels * s->pitch;
}

const uint8_t *gf_screen2_grey(gf_screen2 *s, int side, int y)
{
    y = GF_CLAMP(y, 0, s->height - 1);
    bool fresh;
    uint8_t *row = (uint8_t *)gf_ring_row(&s->greys, y, &fresh) + PAD;
    for (int i = 0; fresh && i < 2; i++) {
        s->dsp->grey(row + i * s->pitch, gf_row(&s->images[i], y), s->images[i].shape);
        repeat_ends(s, row + i * s->pitch);
    }
    return row + side * s->pitch;
}

static gf_cell_row cells_in(const gf_screen2 *s, uint8_t *bytes, int side)
{
    const ptrdiff_t count = s->pitch / CELL;
    uint8_t *profile = bytes + side * cell_row_bytes(s), *each = profile + s->pitch;
    return (gf_cell_row){profile + PAD, each + PAD_CELLS, each + count + PAD_CELLS,
                         each + 2 * count + PAD_CELLS, (uint16_t *)(each + 3 * count) + PAD_CELLS};
}

gf_cell_row gf_screen2_cells(gf_screen2 *s, int side, int row)
{
    row = GF_CLAMP(row, -1, GF_DIV_UP(s->height, CELL));
    bool fresh;
    uint8_t *bytes = gf_ring_row(&s->cells, row + 1, &fresh);
    for (int i = 0; fresh && i < 2; i++) {
        const uint8_t *rows[CELL];
        for (int y = 0; y < CELL; y++)
            rows[y] = gf_screen2_grey(s, i, row * CELL + y);
        s->dsp->summarise(cells_in(s, bytes, i), rows, -PAD_CELLS,
                          (int)(s->pitch / CELL) - PAD_CELLS);
    }
    return cells_in(s, bytes, side);
}
