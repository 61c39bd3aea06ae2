/* What screen2 excuses beyond screen1: lone pixels, moved blurs, drift, and moves across the edge.
 */
#include "filters/compare/screen2.h"

enum { CELL = GF_SCREEN_CELL, LIFT = GF_SCREEN2_MOST_LIFT, ZERO = GF_DRIFTS / 2 };

enum {
    LONE_RADIUS = 4,
    LONE_LEVELS = 64, /* beyond which a pixel may be a full stop */
    EDGE = 8,         /* pixels from the image's edge whose windows feel it */
};

/* The largest in any channel. */
static int difference_at(gf_screen2 *s, int x, int y)
{
    const uint8_t *a = gf_screen2_levels(s, 0, y) + x, *b = gf_screen2_levels(s, 1, y) + x;
    int largest = 0;
    for (int channel = 0; channel < s->channels; channel++)
        largest = GF_MAX(largest, abs(a[channel * s->pitch] - b[channel * s->pitch]));
    return largest;
}

static bool is_lone(gf_screen2 *s, int x, int y)
{
    if (difference_at(s, x, y) > LONE_LEVELS)
        return false;
    for (int v = GF_MAX(y - LONE_RADIUS, 0); v <= GF_MIN(y + LONE_RADIUS, s->height - 1); v++)
        for (int u = GF_MAX(x - LONE_RADIUS, 0); u <= GF_MIN(x + LONE_RADIUS, s->width - 1); u++)
            if ((u != x || v != y) && difference_at(s, u, v) > GF_SCREEN_DITHER)
                return false;
    return true;
}

/* A pixel of a smaller image is a good part of it. */
static void excuse_lone_pixels(gf_screen2 *s, int y)
{
    uint8_t *marks = gf_row(&s->marks, y), *end = marks + s->width;
    if (GF_MIN(s->width, s->height) < 2 * EDGE)
        return;
    for (uint8_t *at = marks; (at = memchr(at, GF_MARK_DIFFERS, end - at));) {
        uint8_t *first = at;
        while (at < end && *at == GF_MARK_DIFFERS)
            at++;
        if (at == first + 1 && is_lone(s, (int)(first - marks), y))
            *first = GF_MARK_EXCUSED;
    }
}

typedef struct move {
    int dx, dy;
} move;

/* Looks for the cells of one row in the other image. */
typedef struct finder {
    gf_screen2 *s;
    int row, top;                                     /* the second is that of its patches */
    const uint8_t *rows[2][GF_PATCH_ROWS + 2 * LIFT]; /* from LIFT above the patches */
    move last[2];                                     /* that fitted, and so may again */
} finder;

typedef struct attempt {
    int side;
    int left; /* of the own patch */
    move by;
    bool rigid;
} attempt;

static bool is_inside(const gf_screen2 *s, int x, int y)
{
    return x >= 0 && x < s->width && y >= 0 && y < s->height;
}

static bool patch_is_inside(const gf_screen2 *s, int left, int top)
{
    return is_inside(s, left, top) &&
           is_inside(s, left + GF_PATCH_COLUMNS - 1, top + GF_PATCH_ROWS - 1);
}

/* What lies beyond an image's edge is taken to match. */
static void match_beyond_edges(const finder *f, attempt a, gf_patches *p)
{
    for (int y = 0; y < GF_PATCH_ROWS; y++) {
        for (int x = 0; x < GF_PATCH_COLUMNS; x++) {
            if (!is_inside(f->s, a.left + a.by.dx + x, f->top + a.by.dy + y))
                p->levels[1][y][x] = p->levels[0][y][x];
            else if (!is_inside(f->s, a.left + x, f->top + y))
                p->levels[0][y][x] = p->levels[1][y][x];
        }
    }
}

static bool fits(const finder *f, attempt a)
{
    const gf_screen2 *s = f->s;
    const uint8_t *const *own = f->rows[a.side] + LIFT;
    const uint8_t *const *other = f->rows[!a.side] + LIFT + a.by.dy;
    const bool inside = patch_is_inside(s, a.left, f->top) &&
                        patch_is_inside(s, a.left + a.by.dx, f->top + a.by.dy);
    gf_patches patches[2];
    for (int channel = 0; channel < s->channels; channel++) {
        gf_patches *p = &patches[channel % 2];
        const ptrdiff_t left = channel * s->pitch + a.left;
        for (int y = 0; y < GF_PATCH_ROWS; y++) {
            memcpy(p->levels[0][y], own[y] + left, GF_PATCH_COLUMNS);
            memcpy(p->levels[1][y], other[y] + left + a.by.dx, GF_PATCH_COLUMNS);
        }
        if (!inside)
            match_beyond_edges(f, a, p);
        const bool as_before = channel > 0 && memcmp(&patches[0], &patches[1], sizeof *p) == 0;
        if (!as_before && !s->dsp->fits(p, a.rigid))
            return false;
    }
    return true;
}

/* What is beside a line may also have stayed in place, or level. */
static bool follows_a_line(finder *f, attempt a, gf_moves_seen moves)
{
    if (!moves.lifts)
        return false;
    moves.drifts |= UINT64_C(1) << ZERO;
    moves.lifts |= UINT64_C(1) << LIFT;
    const move last = f->last[a.side];
    /* Outwards from the last move, which is the likeliest. */
    for (int n = 0; moves.drifts; n++) {
        a.by.dx = last.dx + gf_nth_smallest(n);
        if (a.by.dx < -ZERO || a.by.dx >= ZERO || !(moves.drifts >> (ZERO + a.by.dx) & 1))
            continue;
        moves.drifts ^= UINT64_C(1) << (ZERO + a.by.dx);
        for (int i = 0; i <= 2 * LIFT; i++) {
            a.by.dy = (last.dy + LIFT + i) % (2 * LIFT + 1) - LIFT;
            if (moves.lifts >> (LIFT + a.by.dy) & 1 && fits(f, a)) {
                f->last[a.side] = a.by;
                return true;
            }
        }
    }
    return false;
}

static bool is_near_edge(int first, int size)
{
    return size >= 2 * EDGE && (first < EDGE || first + CELL + EDGE > size);
}

/* An element's screenshot is cut at whole pixels, so its content may cross the edge by one. */
static bool crosses_the_edge(const finder *f, attempt a, int column)
{
    for (int way = -1; way <= 1; way += 2) {
        const attempt across = {a.side, a.left, {way, 0}, true};
        const attempt down = {a.side, a.left, {0, way}, true};
        if ((is_near_edge(f->row * CELL, f->s->height) && fits(f, down)) ||
            (is_near_edge(column * CELL, f->s->width) && fits(f, across)))
            return true;
    }
    return false;
}

static bool is_in_other_image(finder *f, int side, int column)
{
    const attempt a = {side, .left = column * CELL - (GF_PATCH_COLUMNS - CELL) / 2};
    return follows_a_line(f, a, gf_screen2_moves_near(f->s, side, column, f->row)) ||
           crosses_the_edge(f, a, column);
}

static void excuse_cell(gf_screen2 *s, int column, gf_rows rows)
{
    for (int y = rows.top; y < rows.bottom; y++) {
        uint8_t *marks = gf_row(&s->marks, y);
        for (int x = column * CELL; x < GF_MIN((column + 1) * CELL, s->width); x++)
            marks[x] = GF_MIN(marks[x], GF_MARK_EXCUSED);
    }
}

static void excuse_cells(gf_screen2 *s, int row, gf_rows rows)
{
    finder f = {s, row, .top = row * CELL - (GF_PATCH_ROWS - CELL) / 2};
    for (int side = 0; side < 2; side++)
        for (int y = 0; y < GF_COUNT(f.rows[side]); y++)
            f.rows[side][y] = gf_screen2_levels(s, side, f.top - LIFT + y);
    for (int column = 0; column < s->columns; column++)
        if (gf_screen2_cell_has(s, column, rows, GF_MARK_DIFFERS) &&
            is_in_other_image(&f, 0, column) && is_in_other_image(&f, 1, column))
            excuse_cell(s, column, rows);
}

void gf_screen2_excuse(gf_screen2 *s, int row, gf_rows rows)
{
    bool any = false;
    for (int y = rows.top; y < rows.bottom; y++) {
        uint8_t *marks = gf_row(&s->marks, y);
        if (!memchr(marks, GF_MARK_DIFFERS, s->width))
            continue;
        any = true;
        excuse_lone_pixels(s, y);
        s->dsp->excuse_blur(marks, gf_screen2_levels(s, 0, y), gf_screen2_levels(s, 1, y), s->pitch,
                            s->images[0].shape);
    }
    if (any)
        excuse_cells(s, row, rows);
}
