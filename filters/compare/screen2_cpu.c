/* screen2's inner loops, written over whole rows of lanes so that they vectorise. */
#include "filters/compare/screen2.h"

#include "filters/compare/tuned.h"

enum { CELL = GF_SCREEN_CELL };

static void split(uint8_t *planes, ptrdiff_t pitch, const uint8_t *row, gf_shape shape)
{
    GF_WITH_STORAGE(shape, gf_split_levels, planes, pitch, row, shape.width);
}

static void grey(uint8_t *to, const uint8_t *row, gf_shape shape)
{
    GF_WITH_STORAGE(shape, gf_grey_levels, to, row, shape.width);
}

GF_INLINE uint8_t least_of(uint8_t a, uint8_t b, uint8_t c, uint8_t d)
{
    const uint8_t first = GF_MIN(a, b), second = GF_MIN(c, d);
    return GF_MIN(first, second);
}

GF_INLINE uint8_t most_of(uint8_t a, uint8_t b, uint8_t c, uint8_t d)
{
    const uint8_t first = GF_MAX(a, b), second = GF_MAX(c, d);
    return GF_MAX(first, second);
}

enum { SOME_CELLS = 128 };

/* Down each column of pixels, and then across each cell. */
static void summarise_some(gf_cell_row cells, const uint8_t *const rows[CELL], int from, int count)
{
    const ptrdiff_t left = (ptrdiff_t)from * CELL;
    const uint8_t *a = rows[0] + left, *b = rows[1] + left, *c = rows[2] + left,
                  *d = rows[3] + left;
    uint8_t least[SOME_CELLS * CELL] = {0}, most[SOME_CELLS * CELL] = {0};
    uint8_t *profile = cells.profile + left;
    uint16_t sums[SOME_CELLS * CELL] = {0};
    GF_INDEPENDENT
    for (int x = 0; x < count * CELL; x++) {
        const uint8_t p = a[x], q = b[x], r = c[x], s = d[x];
        least[x] = least_of(p, q, r, s);
        most[x] = most_of(p, q, r, s);
        sums[x] = (uint16_t)(p + q + r + s);
        profile[x] = (uint8_t)((uint16_t)(sums[x] + CELL / 2) / CELL);
    }
    GF_INDEPENDENT
    for (int i = 0; i < count; i++) {
        const int x = i * CELL;
        cells.least[from + i] = least_of(least[x], least[x + 1], least[x + 2], least[x + 3]);
        cells.most[from + i] = most_of(most[x], most[x + 1], most[x + 2], most[x + 3]);
        cells.sum[from + i] = (uint16_t)(sums[x] + sums[x + 1] + sums[x + 2] + sums[x + 3]);
    }
}

static void summarise(gf_cell_row cells, const uint8_t *const rows[CELL], int from, int to)
{
    for (int column = from; column < to; column += SOME_CELLS)
        summarise_some(cells, rows, column, GF_MIN(to - column, SOME_CELLS));
    GF_INDEPENDENT
    for (int column = from + 1; column < to - 1; column++) {
        const uint8_t *p = cells.profile + (ptrdiff_t)column * CELL;
        cells.variation[column] = most_of(most_of(p[-1], p[0], p[1], p[2]), p[2], p[3], p[4]) -
                                  least_of(least_of(p[-1], p[0], p[1], p[2]), p[2], p[3], p[4]);
    }
}

static void advance(gf_drift_costs *totals, const gf_drift_costs *before, int16_t penalty,
                    const gf_strip *strip, int x)
{
    gf_advance_drifts(totals, before, penalty, strip, x);
}

/* ---- Blurs */

enum { SPAN = 32 };

_Static_assert(SPAN + GF_SOFT_REACH <= GF_SCREEN2_PAD, "a span may overhang the row");

/* Each pixel's walks to the left and right. A walk that has met an edge stays where it is. */
typedef struct walks {
    uint8_t least[SPAN], most[SPAN], ends[2][SPAN], going[2][SPAN];
} walks;

GF_INLINE void step_walks(walks *restrict w, int way, const uint8_t *restrict next)
{
    GF_INDEPENDENT
    for (int x = 0; x < SPAN; x++) {
        const uint8_t end = w->ends[way][x], level = next[x];
        const uint8_t going = w->going[way][x] & -(gf_distance(level, end) <= GF_SOFT_STEP);
        const uint8_t reached = (level & going) | (end & ~going);
        w->going[way][x] = going;
        w->ends[way][x] = reached;
        w->least[x] = GF_MIN(w->least[x], reached);
        w->most[x] = GF_MAX(w->most[x], reached);
    }
}

/* Clears the lanes whose level is not within the other's blur, and tells whether any are left. */
static bool keep_within_blur(uint8_t *restrict kept, const uint8_t *own, const uint8_t *other)
{
    walks w;
    memset(w.going, 0xFF, sizeof w.going);
    for (int x = 0; x < SPAN; x++)
        w.least[x] = w.most[x] = w.ends[0][x] = w.ends[1][x] = other[x];
    for (int i = 1; i <= GF_SOFT_REACH; i++) {
        step_walks(&w, 0, other - i);
        step_walks(&w, 1, other + i);
    }
    uint8_t any = 0;
    for (int x = 0; x < SPAN; x++) {
        const uint8_t range = w.most[x] - w.least[x];
        const uint8_t slack = GF_SCREEN_DITHER + 2 * GF_MIN(range, (uint8_t)GF_SOFT_RANGE);
        const uint8_t raised = GF_MAX(own[x], w.least[x]), nearest = GF_MIN(raised, w.most[x]);
        kept[x] &= gf_distance(own[x], nearest) <= slack;
        any |= kept[x];
    }
    return any;
}

static void excuse_blur(uint8_t *marks, const uint8_t *a, const uint8_t *b, ptrdiff_t pitch,
                        gf_shape shape)
{
    uint8_t *end = marks + shape.width;
    for (uint8_t *at = marks; (at = memchr(at, GF_MARK_DIFFERS, end - at));) {
        const int count = (int)GF_MIN(end - at, SPAN);
        uint8_t kept[SPAN] = {0};
        for (int x = 0; x < count; x++)
            kept[x] = at[x] == GF_MARK_DIFFERS;
        bool any = true;
        for (ptrdiff_t i = at - marks; any && i < gf_channels(shape.layout) * pitch; i += pitch)
            any = keep_within_blur(kept, a + i, b + i) && keep_within_blur(kept, b + i, a + i);
        for (int x = 0; any && x < count; x++)
            at[x] = kept[x] ? GF_MARK_EXCUSED : at[x];
        at += count;
    }
}

/* ---- Fits. A patch is one long row, so its outer columns get values that are never used. */

enum { ROWS = GF_PATCH_ROWS, COLUMNS = GF_PATCH_COLUMNS, APRON = GF_FIT_APRON };
enum { SIZE = ROWS * COLUMNS, FIRST = APRON * COLUMNS, COUNT = GF_FIT_ROWS * COLUMNS };
enum { WINDOW_COLUMNS = ((1 << GF_FIT_COLUMNS) - 1) << APRON };

typedef struct extremes {
    uint8_t least, most;
    uint16_t sum;
} extremes;

GF_INLINE extremes extremes_of(const uint8_t *levels)
{
    extremes e = {.least = UINT8_MAX};
    for (int i = 0; i < SIZE; i++) {
        e.least = GF_MIN(e.least, levels[i]);
        e.most = GF_MAX(e.most, levels[i]);
        e.sum += levels[i];
    }
    return e;
}

/* A bit for each column. */
GF_INLINE unsigned bits_of(const int16_t *flags)
{
    static const uint16_t BITS[COLUMNS] = {1,   2,   4,    8,    16,   32,   64,    128,
                                           256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    uint16_t bits = 0;
    GF_INDEPENDENT
    for (int x = 0; x < COLUMNS; x++)
        bits |= BITS[x] & -flags[x];
    return bits;
}

static unsigned find_joints(const uint8_t *levels, uint8_t paper, uint8_t blank)
{
    int16_t padded[COLUMNS + 4] = {0}, *ink = padded + 2, joints[COLUMNS];
    uint8_t darkest[COLUMNS];
    for (int x = 0; x < COLUMNS; x++) {
        uint8_t most = 0;
        int16_t sum = 0;
        for (int y = APRON; y < ROWS - APRON; y++) {
            const uint8_t distance = gf_distance(levels[y * COLUMNS + x], paper);
            most = GF_MAX(most, distance);
            sum += distance;
        }
        darkest[x] = most;
        ink[x] = sum;
    }
    for (int x = 0; x < COLUMNS; x++) {
        const int16_t left = GF_MAX(ink[x - 2], ink[x - 1]), right = GF_MAX(ink[x + 1], ink[x + 2]);
        const int16_t beside = GF_MIN(left, right), next = GF_MIN(ink[x - 1], ink[x + 1]);
        joints[x] = (int16_t)((darkest[x] <= blank) |
                              ((ink[x] <= next) & ((int16_t)(3 * ink[x]) < (int16_t)(2 * beside))));
    }
    return bits_of(joints);
}

/* The window's rows, with a sample before and after. */
typedef struct ranges {
    int16_t low[1 + COUNT + 1], high[1 + COUNT + 1];
} ranges;

/* Returns the contrast. */
static int smooth_and_lift(ranges *restrict to, const uint8_t *levels, bool rigid)
{
    static const int16_t OUTER[COLUMNS] = {INT16_MAX, [COLUMNS - 1] = INT16_MAX};
    uint8_t padded[1 + SIZE + 1] = {0};
    memcpy(padded + 1, levels, SIZE);
    int16_t smooth[SIZE], least = INT16_MAX, most = 0;
    for (int i = COLUMNS; i < SIZE - COLUMNS; i++)
        smooth[i] = gf_screen_smooth(padded + 1 + i, COLUMNS);
    for (int x = 0; x < COLUMNS; x++) {
        for (int y = 1; y < ROWS - 1; y++) {
            const int16_t value = smooth[y * COLUMNS + x];
            const int16_t low = (int16_t)(value | OUTER[x]), high = (int16_t)(value & ~OUTER[x]);
            least = GF_MIN(least, low);
            most = GF_MAX(most, high);
        }
    }
    to->low[0] = to->high[0] = to->low[1 + COUNT] = to->high[1 + COUNT] = 0;
    const int next = rigid ? 0 : COLUMNS;
    for (int i = 0; i < COUNT; i++) {
        const int16_t *at = smooth + FIRST + i;
        const int16_t under = GF_MIN(at[-next], at[next]), low = GF_MIN(under, *at);
        const int16_t over = GF_MAX(at[-next], at[next]), high = GF_MAX(over, *at);
        to->low[1 + i] = (int16_t)((int16_t)(*at + low) >> 1);
        to->high[1 + i] = (int16_t)((int16_t)(*at + high) >> 1);
    }
    return most - least;
}

/* How far the own image lies above the other, and then the reverse. */
typedef struct gaps {
    int16_t at[2 * COUNT];
} gaps;

/* With the images moved apart by `step` pixels each. A slide is a blend of two such. */
GF_INLINE void find_gaps(gaps *restrict to, const ranges r[2], int step)
{
    for (int i = 0; i < COUNT; i++) {
        to->at[i] = (int16_t)(r[0].low[1 + i - step] - r[1].high[1 + i + step]);
        to->at[COUNT + i] = (int16_t)(r[1].low[1 + i + step] - r[0].high[1 + i - step]);
    }
}

static unsigned fitting_columns(const gaps *still, const gaps *moved, int16_t share,
                                int16_t tolerance)
{
    int16_t fit[COLUMNS];
    for (int x = 0; x < COLUMNS; x++) {
        int16_t worst = 0;
        for (int y = 0; y < 2 * GF_FIT_ROWS; y++) {
            const int i = y * COLUMNS + x;
            const int16_t gap = (int16_t)(still->at[i] * (8 - share) + moved->at[i] * share);
            worst = GF_MAX(worst, gap);
        }
        fit[x] = (int16_t)(worst <= tolerance);
    }
    return bits_of(fit);
}

/* `columns` has those that fit at each slide. A path starts after each joint. */
static bool has_path(const unsigned *columns, int count, unsigned solid)
{
    uint32_t slides = UINT32_MAX;
    for (int x = APRON; slides && x < COLUMNS - APRON; x++) {
        uint32_t fit = 0;
        for (int i = 0; i < count; i++)
            fit |= (columns[i] >> x & 1) << i;
        slides = solid >> x & 1 ? (slides | slides << 1 | slides >> 1) & fit : UINT32_MAX;
    }
    return slides;
}

static bool fits(const gf_patches *patches, bool rigid)
{
    const uint8_t *own = (const uint8_t *)&patches->levels[0];
    const uint8_t *other = (const uint8_t *)&patches->levels[1];
    if (memcmp(own, other, SIZE) == 0)
        return true;
    const extremes mine = extremes_of(own), theirs = extremes_of(other);
    const int paper = gf_paper_level(mine.least, mine.most, mine.sum);
    if (gf_screen2_off(paper, GF_CLAMP(paper, theirs.least, theirs.most)))
        return false;
    const unsigned joints =
        rigid ? 0 : find_joints(own, paper, gf_blank_limit(mine.least, mine.most));
    const unsigned solid = WINDOW_COLUMNS & ~joints;
    if (!solid)
        return true;

    ranges r[2];
    const int in_own = smooth_and_lift(&r[0], own, rigid);
    const int in_other = smooth_and_lift(&r[1], other, rigid);
    const int16_t tolerance = (int16_t)gf_screen_tolerance(GF_MAX(in_own, in_other), GF_FIT_MISFIT);
    gaps by_step[3];
    for (int step = -1; step <= 1; step++)
        find_gaps(&by_step[1 + step], r, step);

    /* One slide near the middle usually suits a whole glyph. Adding its first column's bit then
     * carries to the joint after it. */
    const unsigned firsts = solid & ~(solid << 1);
    unsigned unsettled = solid + firsts;
    const int reach = rigid ? GF_RIGID_SLIDE : GF_FIT_SLIDE;
    unsigned columns[2 * GF_FIT_SLIDE + 1], somewhere = 0;
    for (int n = 0; n <= 2 * reach; n++) {
        const int way = n % 2 ? -1 : 1, share = (n + 1) / 2;
        const unsigned fit =
            fitting_columns(&by_step[1], &by_step[1 + way], (int16_t)share, tolerance);
        unsettled &= ~((solid & fit) + firsts);
        if (!unsettled)
            return true;
        somewhere |= columns[reach + way * share] = fit;
    }
    return !(solid & ~somewhere) && has_path(columns, 2 * reach + 1, solid);
}

void GF_ISA_NAME(gf_screen2_cpu)(const gf_call *call)
{
    static const gf_screen2_dsp dsp = {split, grey, summarise, advance, excuse_blur, fits};
    GF_ISA_NAME(gf_screen_cpu)(call);
    gf_screen2_revise(call, &dsp);
}
