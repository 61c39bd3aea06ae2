/*
 * Renderers round glyphs' advances differently, so the same text drifts apart along a line.
 *
 * Each strip of three rows of cells is aligned with the other image, by Viterbi's algorithm over
 * its inked cells. A stretch without a jump is then accepted as a line if it looks like the same
 * text, in the same place, drawn by another renderer.
 */
#include "filters/compare/screen2.h"

enum { CELL = GF_SCREEN_CELL, ZERO = GF_DRIFTS / 2 };

enum {
    WIDEST_GAP = 16,    /* cells between inked ones in a line */
    FEWEST_CELLS = 4,   /* in a line */
    DRIFT_SLOPE = 16,   /* pixels of text for each pixel of drift... */
    DRIFT_SLACK = 2,    /* ...beyond these */
    MOST_COST = 30,     /* per cent of the variation */
    MOST_INK_GAIN = 10, /* per cent; a size or a weight more adds more */
    LONGER = 33,        /* per mille: a line that gains more length than this... */
    LARGER = 90,        /* ...and more than this in length and ink together, has a larger font */
    TALL = 28,          /* rows of a line that may be lifted by GF_SCREEN2_MOST_LIFT */
};

typedef struct aligner {
    gf_screen2 *s;
    int side, row;
    gf_strip strip;
    const uint8_t *variations[GF_STRIP_ROWS + 2]; /* the strip's, and the rows above and below */
    gf_moves_seen *found;                         /* for each column */
    bool any;
} aligner;

typedef struct stretch {
    const gf_inked_cell *first, *last;
    int left, right; /* in pixels */

    /* Of the cells that are no exact copy. */
    int redrawn, in_place;
    int least_drift, most_drift;
} stretch;

static stretch stretch_of(const gf_inked_cell *first, const gf_inked_cell *last)
{
    stretch t = {first,
                 last,
                 first->column * CELL,
                 (last->column + 1) * CELL,
                 .least_drift = ZERO,
                 .most_drift = -ZERO};
    for (const gf_inked_cell *cell = first; cell <= last; cell++) {
        if (cell->cost == 0)
            continue;
        t.redrawn++;
        t.in_place += abs(cell->drift) <= 1;
        t.least_drift = GF_MIN(t.least_drift, cell->drift);
        t.most_drift = GF_MAX(t.most_drift, cell->drift);
    }
    return t;
}

/* One renderer draws a moved glyph as before, and text that was moved is nowhere in its place. */
static bool drifts_like_text(const stretch *t)
{
    const ptrdiff_t count = t->last - t->first + 1;
    return count >= FEWEST_CELLS && 2 * t->redrawn >= count && t->in_place >= 2 &&
           t->most_drift - t->least_drift <= DRIFT_SLACK + (t->right - t->left) / DRIFT_SLOPE;
}

/* A strip that only grazes a line can match by chance. */
static bool matches_and_is_centred(const aligner *a, const stretch *t)
{
    int64_t cost = 0, variation = 0, gain_up = 0, gain_down = 0;
    for (const gf_inked_cell *cell = t->first; cell <= t->last; cell++) {
        cost += cell->cost;
        variation += cell->variation;
        gain_up += a->variations[0][cell->column] - a->variations[3][cell->column];
        gain_down += a->variations[4][cell->column] - a->variations[1][cell->column];
    }
    return 100 * cost <= MOST_COST * CELL * variation && gain_up <= 0 && gain_down <= 0;
}

static bool row_is_off(gf_screen2 *s, const stretch *t, int y)
{
    const uint8_t *a = gf_screen2_grey(s, 0, y), *b = gf_screen2_grey(s, 1, y);
    for (int x = t->left; x < t->right; x++)
        if (gf_screen2_off(a[x], b[x]))
            return true;
    return false;
}

static gf_rows rows_of_line(const aligner *a, const stretch *t)
{
    const int top = a->row * CELL, bottom = top + CELL;
    gf_rows rows = {top, bottom};
    while (top - rows.top < GF_SCREEN2_LINE_REACH && row_is_off(a->s, t, rows.top - 1))
        rows.top--;
    while (rows.bottom - bottom < GF_SCREEN2_LINE_REACH && row_is_off(a->s, t, rows.bottom))
        rows.bottom++;
    return rows;
}

/* A line with a margin, in one image. */
typedef struct box {
    int side, left, right;
    gf_rows rows;
} box;

static int commonest_level(gf_screen2 *s, box b)
{
    int64_t counts[256] = {0};
    for (int y = b.rows.top; y < b.rows.bottom; y++) {
        const uint8_t *grey = gf_screen2_grey(s, b.side, y);
        for (int x = b.left; x < b.right; x++)
            counts[grey[x]]++;
    }
    int commonest = 0;
    for (int level = 1; level < 256; level++)
        commonest = counts[level] > counts[commonest] ? level : commonest;
    return commonest;
}

typedef struct ink {
    int64_t amount;
    int depth; /* of its centre below the box's top, in sixteenths of a pixel */
} ink;

static ink ink_in(gf_screen2 *s, box b, int paper)
{
    int64_t amount = 0, moment = 0;
    for (int y = b.rows.top; y < b.rows.bottom; y++) {
        const uint8_t *grey = gf_screen2_grey(s, b.side, y);
        int64_t in_row = 0;
        for (int x = b.left; x < b.right; x++)
            in_row += GF_MAX(abs(grey[x] - paper) - GF_SCREEN_DITHER, 0);
        amount += in_row;
        moment += in_row * (y - b.rows.top);
    }
    return (ink){amount, amount ? (int)(16 * moment / amount) : 0};
}

/* A copy has exactly the same ink. A larger font has more, and is longer too. */
static bool has_like_ink(const stretch *t, ink own, ink other)
{
    const int64_t gain = other.amount - own.amount, less = GF_MIN(own.amount, other.amount);
    if (gain == 0 || 100 * llabs(gain) > MOST_INK_GAIN * less)
        return false;
    const int longer = 1000 * (t->last->drift - t->first->drift) / (t->right - t->left);
    return abs(longer) <= LONGER || llabs(1000 * gain / less + longer) <= LARGER;
}

static void judge_stretch(aligner *a, const stretch *t)
{
    if (!drifts_like_text(t) || !matches_and_is_centred(a, t))
        return;
    const gf_rows rows = rows_of_line(a, t);
    const box own = {a->side, t->left - 2, t->right + 2, {rows.top - 1, rows.bottom + 1}};
    const box other = {!a->side, own.left + t->first->drift, own.right + t->last->drift, own.rows};
    const int paper = commonest_level(a->s, own);
    const ink inks[] = {ink_in(a->s, own, paper), ink_in(a->s, other, paper)};
    const int lower = inks[1].depth - inks[0].depth;
    const int distance = GF_MIN((abs(lower) + 8) / 16, GF_SCREEN2_MOST_LIFT);
    const bool moved = distance == GF_SCREEN2_MOST_LIFT ? rows.bottom - rows.top >= TALL
                                                        : t->least_drift < t->most_drift;
    if (!moved || !has_like_ink(t, inks[0], inks[1]))
        return;
    const int lift = lower < 0 ? -distance : distance;
    for (const gf_inked_cell *cell = t->first; cell <= t->last; cell++)
        a->found[cell->column] = (gf_moves_seen){UINT64_C(1) << (ZERO + cell->drift),
                                                 UINT64_C(1) << (GF_SCREEN2_MOST_LIFT + lift)};
    a->any = true;
}

/* Here and below, ties go to the smaller size, and then to the left. */
static int best_drift(const gf_inked_cell *cell)
{
    int n = 0;
    while (cell->totals.at[ZERO + gf_nth_smallest(n)] != 0)
        n++;
    return gf_nth_smallest(n);
}

static int drift_before(const gf_inked_cell *cell)
{
    int least = GF_JUMP * cell->penalty + 1, best = GF_DRIFTS;
    for (int n = 0; n <= 2 * GF_MOST_STEP; n++) {
        const int step = gf_nth_smallest(n), drift = cell->drift + step;
        if (drift < -ZERO || drift >= ZERO)
            continue;
        const int total = cell[-1].totals.at[ZERO + drift] + abs(step) * cell->penalty;
        if (total < least) {
            least = total;
            best = drift;
        }
    }
    return best == GF_DRIFTS ? best_drift(cell - 1) : best;
}

static void align(const aligner *a, gf_inked_cell *cells, int count)
{
    static const gf_drift_costs START;
    for (int i = 0; i < count; i++) {
        int contrast = 0;
        for (int k = GF_MAX(i - 2, 0); k < GF_MIN(i + 3, count); k++)
            contrast = GF_MAX(contrast, cells[k].contrast);
        cells[i].penalty = (int16_t)(3 * contrast / 8 + 1);
        a->s->dsp->advance(&cells[i].totals, i ? &cells[i - 1].totals : &START, cells[i].penalty,
                           &a->strip, cells[i].column * CELL);
    }
    for (int i = count - 1; i >= 0; i--) {
        cells[i].drift =
            (int16_t)(i == count - 1 ? best_drift(cells + i) : drift_before(cells + i + 1));
        cells[i].cost = gf_drift_cost(&a->strip, cells[i].column * CELL, cells[i].drift);
    }
}

static bool is_unchanged(const gf_strip *strip, int left, int right)
{
    for (int row = 0; row < GF_STRIP_ROWS; row++)
        if (memcmp(strip->own[row] + left, strip->other[row] + left, right - left) != 0)
            return false;
    return true;
}

static void judge_run(aligner *a, gf_inked_cell *cells, int count)
{
    if (count < FEWEST_CELLS ||
        is_unchanged(&a->strip, cells[0].column * CELL, (cells[count - 1].column + 1) * CELL))
        return;
    align(a, cells, count);
    for (int first = 0, last = 0; last < count; last++) {
        if (last + 1 < count && abs(cells[last + 1].drift - cells[last].drift) <= GF_MOST_STEP)
            continue;
        const stretch t = stretch_of(cells + first, cells + last);
        judge_stretch(a, &t);
        first = last + 1;
    }
}

static bool find_lines(gf_screen2 *s, int side, int row, gf_moves_seen *found)
{
    aligner a = {s, side, row, .found = found};
    for (int i = 0; i < GF_STRIP_ROWS + 2; i++)
        a.variations[i] = gf_screen2_cells(s, side, row - 2 + i).variation;
    for (int i = 0; i < GF_STRIP_ROWS; i++) {
        a.strip.own[i] = gf_screen2_cells(s, side, row - 1 + i).profile;
        a.strip.other[i] = gf_screen2_cells(s, !side, row - 1 + i).profile;
    }
    int count = 0;
    for (int column = 0; column < s->columns; column++) {
        const int up = a.variations[1][column], own = a.variations[2][column];
        const int down = a.variations[3][column], contrast = GF_MAX(own, GF_MAX(up, down));
        if (contrast <= GF_SCREEN_DITHER)
            continue;
        if (count > 0 && column - s->line[count - 1].column > WIDEST_GAP) {
            judge_run(&a, s->line, count);
            count = 0;
        }
        gf_inked_cell *cell = &s->line[count++];
        cell->column = column;
        cell->variation = (int16_t)(up + own + down);
        cell->contrast = (int16_t)contrast;
    }
    judge_run(&a, s->line, count);
    return a.any;
}

/* A's columns and then B's, or NULL if the strip has no line that drifted. */
static const gf_moves_seen *moves_in(gf_screen2 *s, int row)
{
    bool fresh;
    gf_moves_seen *any = gf_ring_row(&s->moves, row, &fresh), *found = any + 1;
    if (fresh) {
        memset(found, 0, 2 * (size_t)s->columns * sizeof *found);
        any->drifts = find_lines(s, 0, row, found);
        any->drifts |= find_lines(s, 1, row, found + s->columns);
    }
    return any->drifts ? found : NULL;
}

/* The opposite moves, where bit `zero` is none. */
static uint64_t reversed(uint64_t set, int zero)
{
    uint64_t opposite = 0;
    for (; set; set &= set - 1)
        if (2 * zero - __builtin_ctzll(set) < 64)
            opposite |= UINT64_C(1) << (2 * zero - __builtin_ctzll(set));
    return opposite;
}

static void list_strips(gf_screen2 *s, int row)
{
    const int bottom = GF_MIN(row + GF_SCREEN2_FOLLOW_DOWN, (s->height - 1) / CELL);
    s->strips_row = row;
    s->strip_count = 0;
    for (int r = GF_MAX(row - GF_SCREEN2_FOLLOW_DOWN, 0); r <= bottom; r++)
        if ((s->strips[s->strip_count] = moves_in(s, r)))
            s->strip_count++;
}

gf_moves_seen gf_screen2_moves_near(gf_screen2 *s, int side, int column, int row)
{
    if (s->strips_row != row)
        list_strips(s, row);
    const int first = GF_MAX(column - GF_SCREEN2_FOLLOW_ACROSS, 0);
    const int last = GF_MIN(column + GF_SCREEN2_FOLLOW_ACROSS, s->columns - 1);
    gf_moves_seen by[2] = {0};
    for (int n = 0; n < s->strip_count; n++) {
        const gf_moves_seen *found = s->strips[n];
        for (int k = 0; k < 2; k++) {
            for (int i = first; i <= last; i++) {
                by[k].drifts |= found[k * s->columns + i].drifts;
                by[k].lifts |= found[k * s->columns + i].lifts;
            }
        }
    }
    const uint64_t drifts = by[side].drifts | reversed(by[!side].drifts, ZERO);
    const uint64_t skipped = drifts << 1 & drifts >> 1; /* by a step of two pixels */
    return (gf_moves_seen){drifts | skipped,
                           by[side].lifts | reversed(by[!side].lifts, GF_SCREEN2_MOST_LIFT)};
}
