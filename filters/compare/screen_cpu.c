/*
 * screen1 in tiles that stay in the cache. Equal tiles are skipped, and so are rows of cells
 * without a trend. A row of a window is one vector, and the slide that last fitted is tried first:
 * noise moves a whole line of text alike.
 */
#include "filters/compare/screen.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "filters/compare/tuned.h"

enum { CELL = GF_SCREEN_CELL, WINDOW = GF_SCREEN_WINDOW, MARGIN = GF_SCREEN_MARGIN };
enum { WIDTH = 256, HEIGHT = 64 };
enum { APRON_X = (2 + GF_SCREEN_ACROSS) * CELL, APRON_Y = (1 + GF_SCREEN_DOWN) * CELL };
enum { PITCH = WIDTH + 2 * APRON_X, LINES = HEIGHT + 2 * APRON_Y };
enum { COLUMNS = PITCH / CELL, ROWS = LINES / CELL };

/* Planes hold the tile and its apron, for A and for B. All but `levels` are of one channel. */
typedef struct tile {
    uint8_t levels[4][2][LINES * PITCH];
    int16_t smooth[2][LINES * PITCH];
    uint8_t trends[ROWS][COLUMNS];
    uint8_t failed[ROWS][PITCH]; /* for a row of cells, by pixel */
    uint8_t marks[HEIGHT][WIDTH];
    bool busy[ROWS];              /* the row has a trend */
    int left, top, width, height; /* the last is whole cells */
    int channel;
    int slide; /* that last fitted */
} tile;

_Static_assert(sizeof(tile) <= GF_SCREEN_TILE_BYTES, "a tile fits the scratch");

typedef int16_t lanes __attribute__((vector_size(2 * WINDOW), may_alias, aligned(2)));

#ifdef __SSE2__
GF_INLINE lanes lesser(lanes a, lanes b)
{
    return (lanes)_mm_min_epi16((__m128i)a, (__m128i)b);
}

GF_INLINE lanes greater(lanes a, lanes b)
{
    return (lanes)_mm_max_epi16((__m128i)a, (__m128i)b);
}

GF_INLINE int greatest(lanes v)
{
    v = greater(v, (lanes)_mm_srli_si128((__m128i)v, 8));
    v = greater(v, (lanes)_mm_srli_si128((__m128i)v, 4));
    return greater(v, (lanes)_mm_srli_si128((__m128i)v, 2))[0];
}
#else
GF_INLINE lanes lesser(lanes a, lanes b)
{
    return b ^ ((a ^ b) & (a < b));
}

GF_INLINE lanes greater(lanes a, lanes b)
{
    return b ^ ((a ^ b) & (a > b));
}

GF_INLINE int greatest(lanes v)
{
    int most = v[0];
    for (int i = 1; i < WINDOW; i++)
        most = GF_MAX(most, v[i]);
    return most;
}
#endif

GF_INLINE lanes lanes_at(const int16_t *first)
{
    return *(const lanes *)first;
}

static int contrast_of(const int16_t *window)
{
    lanes least = lanes_at(window), most = least;
    for (int y = -MARGIN; y < WINDOW + MARGIN; y++) {
        const lanes left = lanes_at(window + y * PITCH - MARGIN);
        const lanes right = lanes_at(window + y * PITCH + MARGIN);
        least = lesser(least, lesser(left, right));
        most = greater(most, greater(left, right));
    }
    return greatest(most) + greatest(-least);
}

typedef struct interval {
    lanes low, high;
} interval;

enum { ANY_HEIGHT = GF_SCREEN_LIFT + 1 };

GF_INLINE interval lifted(const int16_t *first, int lift, bool any_height)
{
    const lanes own = lanes_at(first), up = lanes_at(first - PITCH), down = lanes_at(first + PITCH);
    if (any_height)
        return (interval){(own + lesser(own, lesser(up, down))) >> 1,
                          (own + greater(own, greater(up, down))) >> 1};
    const lanes value = own + ((lift < 0 ? own - up : down - own) * (int16_t)lift >> 2);
    return (interval){value, value};
}

/* How far A lies above B, and B above A, in each row of a window. */
typedef struct gaps {
    lanes rows[2 * WINDOW];
} gaps;

/* With the images moved apart by `step` pixels each. A slide is a blend of two such. */
static void find_gaps(gaps *to, const int16_t *a, const int16_t *b, int step, int lift)
{
    for (int y = 0; y < WINDOW; y++) {
        const interval p = lifted(a + y * PITCH + step, lift, lift == ANY_HEIGHT);
        const interval q = lifted(b + y * PITCH - step, -lift, lift == ANY_HEIGHT);
        to->rows[2 * y] = p.low - q.high;
        to->rows[2 * y + 1] = q.low - p.high;
    }
}

static int misfit(const gaps *still, const gaps *moved, int16_t share)
{
    lanes worst = {0};
    for (int i = 0; i < GF_COUNT(still->rows); i++)
        worst = greater(worst, still->rows[i] * (int16_t)(8 - share) + moved->rows[i] * share);
    return greatest(worst);
}

/*
 * The least misfit, or the first found that is within the tolerance. It is convex in the slide on
 * either side of zero, so each side is walked downhill, from the slide that last fitted.
 */
static int search(tile *t, int first, int lift, int tolerance)
{
    const int16_t *a = t->smooth[0] + first, *b = t->smooth[1] + first;
    gaps still, moved;
    find_gaps(&still, a, b, 0, lift);
    int best = INT16_MAX;
    for (int turn = 0, side = t->slide < 0 ? -1 : 1; turn < 2; turn++, side = -side) {
        find_gaps(&moved, a, b, side, lift);
        int share = turn == 0 ? t->slide * side : 0;
        int least = misfit(&still, &moved, (int16_t)share);
        for (int way = -1; way <= 1; way += 2) {
            while (least > tolerance && share + way >= 0 && share + way <= GF_SCREEN_SLIDE) {
                const int next = misfit(&still, &moved, (int16_t)(share + way));
                if (next >= least)
                    break;
                least = next;
                share += way;
            }
        }
        if (least <= tolerance) {
            t->slide = share * side;
            return least;
        }
        best = GF_MIN(best, least);
    }
    return best;
}

static bool fits_in_one_piece(tile *t, int first, int tolerance)
{
    static const int LIKELIEST_FIRST[2 * GF_SCREEN_LIFT + 1] = {0, -1, 1, -2, 2};
    for (int i = 0; i < GF_COUNT(LIKELIEST_FIRST); i++)
        if (search(t, first, LIKELIEST_FIRST[i], tolerance) <= tolerance)
            return true;
    return false;
}

static bool is_lopsided(const tile *t, int first)
{
    enum { ACROSS = GF_SCREEN_ACROSS * CELL, DOWN = GF_SCREEN_DOWN * CELL };
    const uint8_t *a = t->levels[t->channel][0] + first, *b = t->levels[t->channel][1] + first;
    int risen = 0, fallen = 0;
    for (int y = -DOWN; y < WINDOW + DOWN; y++) {
        for (int i = y * PITCH - ACROSS; i < y * PITCH + WINDOW + ACROSS; i++) {
            risen += gf_screen_rise(a[i], b[i]);
            fallen += gf_screen_rise(b[i], a[i]);
        }
    }
    return gf_screen_lopsided(risen, fallen);
}

/* No search can find worse. It settles most windows of a photograph. */
static int unmoved_misfit(const tile *t, int first)
{
    lanes worst = {0};
    for (int i = first; i < first + WINDOW * PITCH; i += PITCH) {
        const lanes gap = lanes_at(t->smooth[0] + i) - lanes_at(t->smooth[1] + i);
        worst = greater(worst, greater(gap, -gap));
    }
    return 8 * greatest(worst);
}

static bool window_passes(tile *t, int first, int within, int around)
{
    const int in_a = contrast_of(t->smooth[0] + first), in_b = contrast_of(t->smooth[1] + first);
    const int contrast = GF_MAX(in_a, in_b), loose = gf_screen_tolerance(contrast, GF_SCREEN_LOOSE);
    const bool one_way = gf_screen_one_way(within, around);
    const int enough = gf_screen_tolerance(contrast, one_way ? GF_SCREEN_TIGHT : GF_SCREEN_FIRM);
    if (unmoved_misfit(t, first) <= enough)
        return true;
    const int least = search(t, first, ANY_HEIGHT, enough);
    if (least > enough && (one_way || least > loose || is_lopsided(t, first)))
        return false;
    return !gf_screen_needs_one_piece(within, around) || fits_in_one_piece(t, first, loose);
}

static void judge_windows(tile *t, int row)
{
    enum { FIRST = APRON_X / CELL - 1, COUNT = WIDTH / CELL + 1 };
    uint8_t inner[COLUMNS], outer[COLUMNS] = {0}, around[COUNT] = {0};
    for (int i = 0; i < COLUMNS; i++) {
        inner[i] = t->trends[row][i] | t->trends[row + 1][i];
        for (int j = 1; j <= GF_SCREEN_DOWN; j++)
            outer[i] |= t->trends[row - j][i] | t->trends[row + 1 + j][i];
    }
    for (int k = -GF_SCREEN_ACROSS; k < 2 + GF_SCREEN_ACROSS; k++)
        for (int i = 0; i < COUNT; i++)
            around[i] |= outer[FIRST + i + k] | (k == 0 || k == 1 ? 0 : inner[FIRST + i + k]);

    for (int i = 0; i <= GF_DIV_UP(t->width, CELL); i++) {
        const int column = FIRST + i, within = inner[column] | inner[column + 1];
        if (within && !window_passes(t, (row * PITCH + column) * CELL, within, around[i])) {
            memset(t->failed[row] + column * CELL, 1, WINDOW);
            memset(t->failed[row + 1] + column * CELL, 1, WINDOW);
        }
    }
}

static bool find_trends(uint8_t *restrict cells, const uint8_t *a, const uint8_t *b)
{
    uint8_t columns[PITCH], any = 0;
    for (int x = 0; x < PITCH; x++) {
        uint8_t trend = 0;
        for (int y = 0; y < CELL; y++)
            trend |= gf_screen_trend(a[y * PITCH + x], b[y * PITCH + x]);
        columns[x] = trend;
        any |= trend;
    }
    for (int i = 0; i < COLUMNS; i++) {
        uint32_t four;
        memcpy(&four, columns + i * CELL, sizeof four);
        cells[i] = (uint8_t)(four | four >> 8 | four >> 16 | four >> 24);
    }
    return any;
}

static void smooth_line(int16_t *restrict to, const uint8_t *restrict levels)
{
    for (int x = APRON_X - WINDOW; x < APRON_X + WIDTH + WINDOW; x++)
        to[x] = gf_screen_smooth(levels + x, PITCH);
}

static void judge_channel(tile *t)
{
    const uint8_t *a = t->levels[t->channel][0], *b = t->levels[t->channel][1];
    for (int row = 0; row < (t->height + 2 * APRON_Y) / CELL; row++)
        t->busy[row] = find_trends(t->trends[row], a + row * CELL * PITCH, b + row * CELL * PITCH);
    memset(t->failed, 0, sizeof t->failed);
    for (int row = APRON_Y / CELL - 1, line = 0; row < (APRON_Y + t->height) / CELL; row++) {
        if (!t->busy[row] && !t->busy[row + 1])
            continue;
        for (line = GF_MAX(line, row * CELL - MARGIN); line < (row + 2) * CELL + MARGIN; line++) {
            smooth_line(t->smooth[0] + line * PITCH, a + line * PITCH);
            smooth_line(t->smooth[1] + line * PITCH, b + line * PITCH);
        }
        judge_windows(t, row);
    }
}

typedef struct extremes {
    uint8_t least[WIDTH], most[WIDTH];
} extremes;

/* In the fill's square around each pixel of a line. */
static void find_extremes(extremes *restrict to, const uint8_t *restrict line)
{
    enum { RADIUS = GF_SCREEN_FILL_RADIUS };
    uint8_t least[PITCH], most[PITCH];
    for (int x = 0; x < PITCH; x++) {
        uint8_t low = UINT8_MAX, high = 0;
        for (int y = -RADIUS; y <= RADIUS; y++) {
            const uint8_t level = line[y * PITCH + x];
            low = GF_MIN(low, level);
            high = GF_MAX(high, level);
        }
        least[x] = low;
        most[x] = high;
    }
    for (int x = 0; x < WIDTH; x++) {
        uint8_t low = UINT8_MAX, high = 0;
        for (int i = APRON_X - RADIUS; i <= APRON_X + RADIUS; i++) {
            const uint8_t below = least[x + i], above = most[x + i];
            low = GF_MIN(low, below);
            high = GF_MAX(high, above);
        }
        to->least[x] = low;
        to->most[x] = high;
    }
}

static void mark_line(uint8_t *restrict marks, const uint8_t *a, const uint8_t *b,
                      const uint8_t *failed, bool busy)
{
    for (int x = 0; x < WIDTH; x++) {
        const uint8_t mark = a[APRON_X + x] != b[APRON_X + x] ? GF_MARK_EXCUSED : GF_MARK_SAME;
        marks[x] = GF_MAX(marks[x], mark);
    }
    if (!busy)
        return;
    extremes p, q;
    find_extremes(&p, a);
    find_extremes(&q, b);
    for (int x = 0; x < WIDTH; x++) {
        const uint8_t fill =
            gf_screen_rise(p.most[x], q.least[x]) | gf_screen_rise(q.most[x], p.least[x]);
        const uint8_t trend = gf_screen_trend(a[APRON_X + x], b[APRON_X + x]);
        const uint8_t blamed = fill | failed[APRON_X + x], differs = GF_MIN(trend, blamed);
        marks[x] = differs ? GF_MARK_DIFFERS : marks[x];
    }
}

GF_INLINE void split(tile *restrict t, int side, int first, const uint8_t *restrict row, int count,
                     gf_storage s)
{
    GF_INDEPENDENT
    for (int x = 0; x < count; x++)
        for (int channel = 0; channel < s.channels; channel++)
            t->levels[channel][side][first + x] = gf_screen_level(row, x, channel, s);
}

static void load(tile *t, int side, const gf_view *image)
{
    const gf_shape shape = image->shape;
    const int origin = t->left - APRON_X;
    const int from = GF_MAX(-origin, 0), to = GF_MIN(shape.width - origin, PITCH);
    for (int line = 0; line < t->height + 2 * APRON_Y; line++) {
        const uint8_t *row = gf_border_row(image, t->top - APRON_Y + line, GF_REPLICATE);
        GF_WITH_STORAGE(shape, split, t, side, line * PITCH + from,
                        row + (ptrdiff_t)(origin + from) * gf_pixel_bytes(shape), to - from);
        for (int channel = 0; to - from < PITCH && channel < gf_channels(shape.layout); channel++) {
            uint8_t *levels = t->levels[channel][side] + line * PITCH;
            memset(levels, levels[from], from);
            memset(levels + to, levels[to - 1], PITCH - to);
        }
    }
}

static void mark_tile(tile *t, const gf_call *call)
{
    load(t, 0, &call->in);
    load(t, 1, &call->with);
    for (t->channel = 0; t->channel < gf_channels(call->in.shape.layout); t->channel++) {
        judge_channel(t);
        for (int line = APRON_Y; line < APRON_Y + t->height; line++)
            mark_line(t->marks[line - APRON_Y], t->levels[t->channel][0] + line * PITCH,
                      t->levels[t->channel][1] + line * PITCH, t->failed[line / CELL],
                      t->busy[line / CELL]);
    }
}

/* The tile shrinks to the rows that differ. */
static void fill_marks(tile *t, const gf_call *call, gf_rows rows)
{
    const int right = t->left + t->width;
    for (int y = rows.top; y < rows.bottom; y++)
        memset(gf_row(&call->out, y) + t->left, GF_MARK_SAME, t->width);
    while (rows.top < rows.bottom && gf_equal_span(call, rows.top, t->left, right))
        rows.top++;
    while (rows.top < rows.bottom && gf_equal_span(call, rows.bottom - 1, t->left, right))
        rows.bottom--;
    if (rows.top == rows.bottom)
        return;
    t->top = rows.top / CELL * CELL;
    t->height = GF_ROUND_UP(rows.bottom, CELL) - t->top;
    memset(t->marks, GF_MARK_SAME, sizeof t->marks);
    mark_tile(t, call);
    for (int y = rows.top; y < rows.bottom; y++)
        memcpy(gf_row(&call->out, y) + t->left, t->marks[y - t->top], t->width);
}

void GF_ISA_NAME(gf_screen_cpu)(const gf_call *call)
{
    tile *t = call->scratch;
    t->slide = 0;
    for (int y = call->out.top / CELL * CELL; y < call->out.bottom; y += HEIGHT) {
        const gf_rows rows = {GF_MAX(y, call->out.top), GF_MIN(y + HEIGHT, call->out.bottom)};
        for (t->left = 0; t->left < call->in.shape.width; t->left += WIDTH) {
            t->width = GF_MIN(WIDTH, call->in.shape.width - t->left);
            fill_marks(t, call, rows);
        }
    }
}
