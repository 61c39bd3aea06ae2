/* screen2's inner loops, a sample at a time. */
#include "filters/compare/screen2.h"

enum { CELL = GF_SCREEN_CELL };

static void split(uint8_t *planes, ptrdiff_t pitch, const uint8_t *row, gf_shape shape)
{
    gf_split_levels(planes, pitch, row, shape.width, gf_storage_of(shape));
}

static void grey(uint8_t *to, const uint8_t *row, gf_shape shape)
{
    gf_grey_levels(to, row, shape.width, gf_storage_of(shape));
}

/* Whether the other image has this level a little way along, with no edge in between. */
static bool is_within_blur(int level, const uint8_t *other)
{
    int least = *other, most = *other;
    for (int way = -1; way <= 1; way += 2) {
        const uint8_t *at = other;
        for (int i = 0; i < GF_SOFT_REACH && abs(at[way] - *at) <= GF_SOFT_STEP; i++) {
            at += way;
            least = GF_MIN(least, *at);
            most = GF_MAX(most, *at);
        }
    }
    const int slack = GF_SCREEN_DITHER + 2 * GF_MIN(most - least, GF_SOFT_RANGE);
    return level >= least - slack && level <= most + slack;
}

static void excuse_blur(uint8_t *marks, const uint8_t *a, const uint8_t *b, ptrdiff_t pitch,
                        gf_shape shape)
{
    for (int x = 0; x < shape.width; x++) {
        bool explained = marks[x] == GF_MARK_DIFFERS;
        for (ptrdiff_t i = x; explained && i < gf_channels(shape.layout) * pitch; i += pitch)
            explained = is_within_blur(a[i], b + i) && is_within_blur(b[i], a + i);
        marks[x] = explained ? GF_MARK_EXCUSED : marks[x];
    }
}

enum { ROWS = GF_PATCH_ROWS, COLUMNS = GF_PATCH_COLUMNS, APRON = GF_FIT_APRON };

typedef struct range {
    int low, high;
} range;

static range with(range r, int value)
{
    return (range){GF_MIN(r.low, value), GF_MAX(r.high, value)};
}

typedef struct patch {
    const uint8_t *levels;
    int smooth[ROWS][COLUMNS]; /* but for its outermost samples */
    range of_levels, of_smooth;
    int sum;
} patch;

static void describe(patch *p, const uint8_t *levels)
{
    *p = (patch){levels, .of_levels = {INT16_MAX, 0}, .of_smooth = {INT16_MAX, 0}};
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        p->of_levels = with(p->of_levels, levels[i]);
        p->sum += levels[i];
    }
    for (int y = 1; y < ROWS - 1; y++) {
        for (int x = 1; x < COLUMNS - 1; x++) {
            p->smooth[y][x] = gf_screen_smooth(levels + y * COLUMNS + x, COLUMNS);
            p->of_smooth = with(p->of_smooth, p->smooth[y][x]);
        }
    }
}

/* The values of a sample within half a pixel up and down. */
static range lifted(const patch *p, int x, int y, bool rigid)
{
    const int own = p->smooth[y][x];
    const range still = {own, own};
    const range near = with(with(still, p->smooth[y - 1][x]), p->smooth[y + 1][x]);
    return rigid ? still : (range){(own + near.low) / 2, (own + near.high) / 2};
}

/* Those values `slide` eighths of a pixel to the right, in eighths of a unit. */
static range moved(const patch *p, int x, int y, int slide, bool rigid)
{
    const range own = lifted(p, x, y, rigid), next = lifted(p, slide < 0 ? x - 1 : x + 1, y, rigid);
    return (range){(8 - abs(slide)) * own.low + abs(slide) * next.low,
                   (8 - abs(slide)) * own.high + abs(slide) * next.high};
}

static bool column_fits(const patch p[2], int x, int slide, bool rigid)
{
    const int contrast =
        GF_MAX(p[0].of_smooth.high - p[0].of_smooth.low, p[1].of_smooth.high - p[1].of_smooth.low);
    const int tolerance = gf_screen_tolerance(contrast, GF_FIT_MISFIT);
    for (int y = APRON; y < ROWS - APRON; y++) {
        const range own = moved(&p[0], x, y, -slide, rigid);
        const range other = moved(&p[1], x, y, slide, rigid);
        if (own.low - other.high > tolerance || other.low - own.high > tolerance)
            return false;
    }
    return true;
}

/* Whether a column lies between glyphs: it is blank, or has far less ink than those beside it. */
static bool is_joint(const patch *p, int paper, int x)
{
    int ink[5] = {0}, darkest = 0;
    for (int y = APRON; y < ROWS - APRON; y++) {
        for (int i = 0; i < 5; i++)
            ink[i] += abs(p->levels[y * COLUMNS + x + i - 2] - paper);
        darkest = GF_MAX(darkest, abs(p->levels[y * COLUMNS + x] - paper));
    }
    const int beside = GF_MIN(GF_MAX(ink[0], ink[1]), GF_MAX(ink[3], ink[4]));
    return darkest <= gf_blank_limit(p->of_levels.low, p->of_levels.high) ||
           (ink[2] <= GF_MIN(ink[1], ink[3]) && 3 * ink[2] < 2 * beside);
}

/* The slide may change by one from each column to the next, and by any amount at a joint. */
static bool fits(const gf_patches *patches, bool rigid)
{
    patch p[2];
    for (int i = 0; i < 2; i++)
        describe(&p[i], (const uint8_t *)&patches->levels[i]);
    const int paper = gf_paper_level(p[0].of_levels.low, p[0].of_levels.high, p[0].sum);
    if (gf_screen2_off(paper, GF_CLAMP(paper, p[1].of_levels.low, p[1].of_levels.high)))
        return false;
    const int reach = rigid ? GF_RIGID_SLIDE : GF_FIT_SLIDE;
    const uint32_t all = (UINT32_C(2) << 2 * reach) - 1;
    uint32_t slides = all;
    for (int x = APRON; slides && x < COLUMNS - APRON; x++) {
        if (!rigid && is_joint(&p[0], paper, x)) {
            slides = all;
            continue;
        }
        slides = (slides | slides << 1 | slides >> 1) & all;
        for (int i = 0; i <= 2 * reach; i++)
            if (slides >> i & 1 && !column_fits(p, x, i - reach, rigid))
                slides ^= UINT32_C(1) << i;
    }
    return slides;
}

static void summarise_cell(gf_cell_row cells, const uint8_t *const rows[CELL], int column)
{
    range levels = {UINT8_MAX, 0};
    int sum = 0;
    for (int x = column * CELL; x < (column + 1) * CELL; x++) {
        int down = 0;
        for (int y = 0; y < CELL; y++) {
            levels = with(levels, rows[y][x]);
            down += rows[y][x];
        }
        cells.profile[x] = (uint8_t)((down + CELL / 2) / CELL);
        sum += down;
    }
    cells.least[column] = (uint8_t)levels.low;
    cells.most[column] = (uint8_t)levels.high;
    cells.sum[column] = (uint16_t)sum;
}

static void summarise(gf_cell_row cells, const uint8_t *const rows[CELL], int from, int to)
{
    for (int column = from; column < to; column++)
        summarise_cell(cells, rows, column);
    for (int column = from + 1; column < to - 1; column++) {
        range levels = {UINT8_MAX, 0};
        for (int x = column * CELL - 1; x <= (column + 1) * CELL; x++)
            levels = with(levels, cells.profile[x]);
        cells.variation[column] = (uint8_t)(levels.high - levels.low);
    }
}

static void advance(gf_drift_costs *totals, const gf_drift_costs *before, int16_t penalty,
                    const gf_strip *strip, int x)
{
    gf_advance_drifts(totals, before, penalty, strip, x);
}

void gf_screen2_ref(const gf_call *call)
{
    static const gf_screen2_dsp dsp = {split, grey, summarise, advance, excuse_blur, fits};
    gf_screen_ref(call);
    gf_screen2_revise(call, &dsp);
}
