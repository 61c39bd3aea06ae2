/* What screen2 excuses beyond screen1: lone pixels, moved blurs, drift, and moves across the edge.
 */
#include "filters/compare/screen2.h"

enum { CELL = GF_SCREEN_CELL };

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

typedef struct attempt {
    int side;
    int left, top; /* of the own patch */
    int dx, dy;    /* to the other */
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
static void match_beyond_edges(const gf_screen2 *s, const attempt *a, gf_patches *p)
{
    for (int y = 0; y < GF_PATCH_ROWS; y++) {
        for (int x = 0; x < GF_PATCH_COLUMNS; x++) {
            if (!is_inside(s, a->left + a->dx + x, a->top + a->dy + y))
                p->levels[1][y][x] = p->levels[0][y][x];
            else if (!is_inside(s, a->left + x, a->top + y))
                p->levels[0][y][x] = p->levels[1][y][x];
        }
    }
}

static bool fits(gf_screen2 *s, const attempt *a)
{
    const uint8_t *rows[2][GF_PATCH_ROWS];
    for (int y = 0; y < GF_PATCH_ROWS; y++) {
        rows[0][y] = gf_screen2_levels(s, a->side, a->top + y) + a->left;
        rows[1][y] = gf_screen2_levels(s, !a->side, a->top + a->dy + y) + a->left + a->dx;
    }
    const bool inside =
        patch_is_inside(s, a->left, a->top) && patch_is_inside(s, a->left + a->dx, a->top + a->dy);
    for (int channel = 0; channel < s->channels; channel++) {
        gf_patches p;
        for (int i = 0; i < 2; i++)
            for (int y = 0; y < GF_PATCH_ROWS; y++)
                memcpy(p.levels[i][y], rows[i][y] + channel * s->pitch, GF_PATCH_COLUMNS);
        if (!inside)
            match_beyond_edges(s, a, &p);
        if (!s->dsp->fits(&p, a->rigid))
            return false;
    }
    return true;
}

/* The boxes around a line stay level, so each drift is tried without a lift too. */
static bool fits_at_any(gf_screen2 *s, attempt a, gf_moves_seen moves)
{
    for (uint64_t drifts = moves.drifts; drifts; drifts &= drifts - 1) {
        a.dx = __builtin_ctzll(drifts) - GF_DRIFTS / 2;
        for (uint64_t lifts = moves.lifts | 1 << GF_SCREEN2_MOST_LIFT; lifts; lifts &= lifts - 1) {
            a.dy = __builtin_ctzll(lifts) - GF_SCREEN2_MOST_LIFT;
            if (fits(s, &a))
                return true;
        }
    }
    return false;
}

/* What is beside a line may also have stayed where it was. */
static bool follows_a_line(gf_screen2 *s, attempt a, gf_moves_seen moves)
{
    const gf_moves_seen still = {~moves.drifts & UINT64_C(1) << GF_DRIFTS / 2, moves.lifts};
    return moves.lifts && (fits_at_any(s, a, moves) || fits_at_any(s, a, still));
}

static bool is_near_edge(int first, int size)
{
    return size >= 2 * EDGE && (first < EDGE || first + CELL + EDGE > size);
}

/* An element's screenshot is cut at whole pixels, so its content may cross the edge by one. */
static bool crosses_the_edge(gf_screen2 *s, attempt a, int column, int row)
{
    for (int way = -1; way <= 1; way += 2) {
        const attempt across = {a.side, a.left, a.top, .dx = way, .rigid = true};
        const attempt down = {a.side, a.left, a.top, .dy = way, .rigid = true};
        if ((is_near_edge(row * CELL, s->height) && fits(s, &down)) ||
            (is_near_edge(column * CELL, s->width) && fits(s, &across)))
            return true;
    }
    return false;
}

static bool is_in_other_image(gf_screen2 *s, int side, int column, int row)
{
    const attempt a = {side, column * CELL - (GF_PATCH_COLUMNS - CELL) / 2,
                       .top = row * CELL - (GF_PATCH_ROWS - CELL) / 2};
    return follows_a_line(s, a, gf_screen2_moves_near(s, side, column, row)) ||
           crosses_the_edge(s, a, column, row);
}

static void excuse_cell(gf_screen2 *s, int column, gf_rows rows)
{
    for (int y = rows.top; y < rows.bottom; y++) {
        uint8_t *marks = gf_row(&s->marks, y);
        for (int x = column * CELL; x < GF_MIN((column + 1) * CELL, s->width); x++)
            marks[x] = GF_MIN(marks[x], GF_MARK_EXCUSED);
    }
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
    for (int column = 0; any && column < s->columns; column++)
        if (gf_screen2_cell_has(s, column, rows, GF_MARK_DIFFERS) &&
            is_in_other_image(s, 0, column, row) && is_in_other_image(s, 1, column, row))
            excuse_cell(s, column, rows);
}
