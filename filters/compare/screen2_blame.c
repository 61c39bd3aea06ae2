/* The changes that screen1 takes for noise, and screen2 does not: paler text, and ruled lines. */
#include "filters/compare/screen2.h"

enum { CELL = GF_SCREEN_CELL };

static void blame(gf_screen2 *s, int left, int right, int y)
{
    const uint8_t *a = gf_screen2_grey(s, 0, y), *b = gf_screen2_grey(s, 1, y);
    for (int x = left; x < GF_MIN(right, s->width); x++)
        if (gf_screen2_off(a[x], b[x]))
            gf_row(&s->marks, y)[x] = GF_MARK_DIFFERS;
}

/* ---- Paler text. Renderers differ in the amount of ink, and thin strokes in their peaks, but a
 * word loses both only with its colour. */

enum {
    ACROSS = 5, /* cells on either side of one that are judged with it... */
    DOWN = 3,   /* ...and above and below */
    WEIGHT = (ACROSS + 1) * (ACROSS + 1) * (DOWN + 1) * (DOWN + 1) * CELL * CELL,

    SHARP = 32,      /* levels in a cell with the edge of a stroke */
    LEAST_COVER = 4, /* per cent of the area that is ink */
    PEAK_LOSS = 7,   /* per cent of the contrast */
    INK_LOSS = 9,    /* per cent */
};

/* The rows of cells around one, in an image where ink is light, or else in its negative. */
typedef struct surroundings {
    const gf_cell_row *rows;
    bool negative;
} surroundings;

static int peak_at(surroundings in, int column, int dy)
{
    return in.negative ? 255 - in.rows[dy].least[column] : in.rows[dy].most[column];
}

/* The middle row is the likeliest, and settles most cells. */
static bool reaches(surroundings in, int column, int level)
{
    for (int n = 0; n <= 2 * DOWN; n++)
        for (int dx = -ACROSS; dx <= ACROSS; dx++)
            if (peak_at(in, column + dx, gf_nth_smallest(n)) >= level)
                return true;
    return false;
}

typedef struct tally {
    int paper;
    int64_t ink; /* weighted towards the middle, so that little moves in or out */
} tally;

static tally tally_of(surroundings in, int column)
{
    const surroundings opposite = {in.rows, !in.negative};
    int paper = 255;
    int64_t sum = 0;
    for (int dy = -DOWN; dy <= DOWN; dy++) {
        for (int dx = -ACROSS; dx <= ACROSS; dx++) {
            paper = GF_MIN(paper, 255 - peak_at(opposite, column + dx, dy));
            sum += (DOWN + 1 - abs(dy)) * (ACROSS + 1 - abs(dx)) * in.rows[dy].sum[column + dx];
        }
    }
    return (tally){paper, (in.negative ? 255 * WEIGHT - sum : sum) - paper * WEIGHT};
}

static bool is_paler_at(surroundings own, surroundings other, int column, int shift)
{
    const int peak = peak_at(own, column, 0);
    if (reaches(other, column + shift, peak - 1 - SHARP * PEAK_LOSS / 100))
        return false;
    const tally before = tally_of(own, column);
    const int contrast = peak - before.paper;
    if (100 * before.ink < (int64_t)LEAST_COVER * contrast * WEIGHT ||
        reaches(other, column + shift, peak - 1 - contrast * PEAK_LOSS / 100))
        return false;
    const tally after = tally_of(other, column + shift);
    return !gf_screen2_off(before.paper, after.paper) &&
           100 * (before.ink - after.ink) >= INK_LOSS * before.ink;
}

/* In place, and wherever the text nearby has drifted to. */
static bool is_paler(gf_screen2 *s, const gf_cell_row *const around[2], int side, bool negative,
                     int column, int row)
{
    const surroundings own = {around[side], negative}, other = {around[!side], negative};
    if (own.rows->most[column] - own.rows->least[column] < SHARP ||
        peak_at(other, column, 0) >= peak_at(own, column, 0) - GF_SCREEN_DITHER ||
        !is_paler_at(own, other, column, 0))
        return false;
    for (uint64_t set = gf_screen2_moves_near(s, side, column, row).drifts; set; set &= set - 1)
        if (!is_paler_at(own, other, column,
                         (__builtin_ctzll(set) + 2) / CELL - GF_DRIFTS / 2 / CELL))
            return false;
    return true;
}

/* Not in the outermost cells, whose pixels are repeated beyond the edge. */
static void blame_paler_text(gf_screen2 *s, int row, gf_rows rows)
{
    if (row == 0 || row == (s->height - 1) / CELL)
        return;
    gf_cell_row cells[2][2 * DOWN + 1];
    for (int side = 0; side < 2; side++)
        for (int dy = -DOWN; dy <= DOWN; dy++)
            cells[side][DOWN + dy] = gf_screen2_cells(s, side, row + dy);
    const gf_cell_row *const around[] = {cells[0] + DOWN, cells[1] + DOWN};
    for (int column = 1; column < s->columns - 1; column++) {
        if ((!gf_screen2_off(around[0]->least[column], around[1]->least[column]) &&
             !gf_screen2_off(around[0]->most[column], around[1]->most[column])) ||
            !gf_screen2_cell_has(s, column, rows, GF_MARK_EXCUSED))
            continue;
        bool paler = false;
        for (int i = 0; i < 4 && !paler; i++)
            paler = is_paler(s, around, i / 2, i % 2, column, row);
        for (int y = rows.top; paler && y < rows.bottom; y++)
            blame(s, column * CELL, (column + 1) * CELL, y);
    }
}

/* ---- Ruled lines. They are no text, so a move keeps their ink. */

enum {
    LINE_LENGTH = 32, /* pixels, which start at every... */
    LINE_STEP = 8,    /* ...so many */
    LINE_REACH = 4,   /* rows from a changed one to an unchanged one */
};

/* The levels of a row in A and B, if it has one in each. */
static bool is_level(gf_screen2 *s, int x, int y, int levels[2])
{
    for (int side = 0; side < 2; side++) {
        const uint8_t *grey = gf_screen2_grey(s, side, y) + x;
        if (memcmp(grey, grey + 1, LINE_LENGTH - 1) != 0)
            return false;
        levels[side] = grey[0];
    }
    return true;
}

/* A move by a pixel adds as much as the first and last rows are apart. */
static bool changes_ink(const int (*first)[2], const int (*last)[2])
{
    if ((*first)[0] != (*first)[1] || (*last)[0] != (*last)[1])
        return false;
    const int low = GF_MIN((*first)[0], (*last)[0]), high = GF_MAX((*first)[0], (*last)[0]);
    int gain = 0, ink[2] = {0};
    for (const int(*row)[2] = first; row < last; row++) {
        gain += (*row)[1] - (*row)[0];
        for (int side = 0; side < 2; side++)
            ink[side] += abs((*row)[side] - GF_CLAMP((*row)[side], low, high));
    }
    return abs(gain) > high - low + GF_MAX(ink[0], ink[1]) / 4 + 2 * GF_SCREEN_DITHER;
}

static bool is_changed_line(gf_screen2 *s, int x, int y)
{
    int levels[2 * LINE_REACH + 1][2], (*middle)[2] = levels + LINE_REACH;
    if (!is_level(s, x, y, *middle))
        return false;
    int up = 0, down = 0;
    while (up < LINE_REACH && is_level(s, x, y - up - 1, middle[-up - 1]))
        up++;
    while (down < LINE_REACH && is_level(s, x, y + down + 1, middle[down + 1]))
        down++;
    for (int first = -up; first < 0; first++)
        for (int last = 1; last <= down; last++)
            if (changes_ink(middle + first, middle + last))
                return true;
    return false;
}

static void blame_lines(gf_screen2 *s, int y)
{
    const uint8_t *a = gf_screen2_grey(s, 0, y), *b = gf_screen2_grey(s, 1, y);
    for (int x = 0; x + LINE_LENGTH <= s->width; x += LINE_STEP)
        if (gf_screen2_off(a[x], b[x]) && a[x] == a[x + 1] && b[x] == b[x + 1] &&
            memchr(gf_row(&s->marks, y) + x, GF_MARK_EXCUSED, LINE_LENGTH) &&
            is_changed_line(s, x, y))
            blame(s, x, x + LINE_LENGTH, y);
}

void gf_screen2_blame(gf_screen2 *s, int row, gf_rows rows)
{
    bool any = false;
    for (int y = rows.top; y < rows.bottom; y++) {
        if (memchr(gf_row(&s->marks, y), GF_MARK_EXCUSED, s->width)) {
            any = true;
            blame_lines(s, y);
        }
    }
    if (any)
        blame_paler_text(s, row, rows);
}
