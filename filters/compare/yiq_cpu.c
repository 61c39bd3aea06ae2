/*
 * Images of bytes go in tiles, whose pixels' Y and flatness are worked out once, in vectors, rather
 * than again for each neighbour. Few pixels then need the test for a slope: most are flat
 * themselves, or lie in a photograph with nothing flat near them.
 */
#include "filters/compare/yiq.h"

#include "filters/compare/tuned.h"
#include "filters/rows.h"

#ifdef __SSSE3__
#include <immintrin.h>
#endif

enum { WIDTH = 64, ROWS = 16, APRON = 2, PITCH = WIDTH + 8 };
enum { PLANE = (ROWS + 2 * APRON + 1) * PITCH };

/* Planes hold the tile and its apron, for A and for B. */
typedef struct tile {
    int left, top, width, rows;
    uint32_t pixels[2][PLANE];
    double y[2][PLANE];
    int32_t over[PLANE]; /* the threshold */
    int32_t flat[2][PLANE], flat_in_both[PLANE];
} tile;

/* In the order of the rule: x outer, y inner. */
static const int NEIGHBOURS[8] = {-1 - PITCH, -1,        -1 + PITCH, -PITCH,
                                  PITCH,      1 - PITCH, 1,          1 + PITCH};

static int index_of(int column, int row)
{
    return (row + APRON) * PITCH + column + APRON;
}

GF_INLINE void pack(uint32_t *restrict to, const uint8_t *row, int count, int channels)
{
    gf_prefetch(row + count * channels, WIDTH * channels); /* for the next tile */
    int x = 0;
#ifdef __SSSE3__
    const __m128i spread = _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
    for (; channels >= 3 && (count - x) * channels >= 16; x += 4) {
        __m128i four = _mm_loadu_si128((const __m128i *)(row + x * channels));
        if (channels == 3)
            four = _mm_or_si128(_mm_shuffle_epi8(four, spread), _mm_set1_epi32(~0xFFFFFF));
        _mm_storeu_si128((__m128i *)(to + x), four);
    }
#endif
    for (; x < count; x++) {
        const gf_rgba p = gf_rgba_at(row, x, (gf_storage){channels, GF_U8});
        to[x] = p.red | p.green << 8 | p.blue << 16 | p.alpha << 24;
    }
}

/* What lies outside the image is white, and is never believed. */
static void load(tile *t, const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    const int from = GF_MAX(t->left - APRON, 0), to = GF_MIN(t->left - APRON + PITCH, shape.width);
    const gf_rows rows = gf_step_reads(call->step, (gf_rows){t->top, t->top + t->rows});
    memset(t->pixels, 255, sizeof t->pixels);
    for (int side = 0; side < 2; side++)
        for (int y = rows.top; y < rows.bottom; y++)
            GF_WITH_CHANNELS(gf_channels(shape.layout), pack,
                             t->pixels[side] + index_of(from - t->left, y - t->top),
                             gf_row(side ? &call->with : &call->in, y) +
                                 from * gf_pixel_bytes(shape),
                             to - from);
}

GF_INLINE gf_yiq unpack(uint32_t p, bool alpha)
{
    return gf_yiq_of((gf_rgba){p & 255, p >> 8 & 255, p >> 16 & 255, alpha ? p >> 24 : 255}, GF_U8);
}

/* Returns whether any pixel is over the threshold. */
GF_INLINE bool weigh_row(tile *t, int first, double limit, bool alpha)
{
    int any = 0;
    for (int i = first; i < first + PITCH; i++) {
        const gf_yiq a = unpack(t->pixels[0][i], alpha), b = unpack(t->pixels[1][i], alpha);
        t->y[0][i] = a.y;
        t->y[1][i] = b.y;
        any |= t->over[i] = gf_yiq_distance(a, b) > limit;
    }
    return any;
}

/* Most screenshots with an alpha channel are opaque, and need no division. */
static bool is_translucent(const tile *t)
{
    uint32_t all = UINT32_MAX;
    for (int i = 0; i < PLANE; i++)
        all &= t->pixels[0][i] & t->pixels[1][i];
    return all >> 24 != 255;
}

static bool repeats_row_above(const tile *t, int first)
{
    const uint32_t *a = t->pixels[0] + first, *b = t->pixels[1] + first;
    return memcmp(a, a - PITCH, PITCH * sizeof *a) == 0 &&
           memcmp(b, b - PITCH, PITCH * sizeof *b) == 0;
}

/* Returns a bit for each row that has a pixel over the threshold, from the row above the tile. */
static unsigned weigh(tile *t, double limit, bool alpha)
{
    unsigned rows_over = 0;
    bool over = false;
    for (int row = -1; row <= t->rows; row++) {
        const int first = index_of(-APRON, row);
        if (row >= 0 && repeats_row_above(t, first)) {
            for (int side = 0; side < 2; side++)
                memcpy(t->y[side] + first, t->y[side] + first - PITCH, PITCH * sizeof(double));
            memcpy(t->over + first, t->over + first - PITCH, PITCH * sizeof *t->over);
        } else {
            over = alpha ? weigh_row(t, first, limit, true) : weigh_row(t, first, limit, false);
        }
        rows_over |= (unsigned)over << (row + 1);
    }
    return rows_over;
}

static void find_flat(tile *t)
{
    for (int i = index_of(-1, -1); i <= index_of(WIDTH, t->rows); i++) {
        for (int side = 0; side < 2; side++) {
            int alike = 0;
            for (int k = 0; k < 8; k++)
                alike += t->pixels[side][i + NEIGHBOURS[k]] == t->pixels[side][i];
            t->flat[side][i] = alike >= 3;
        }
        t->flat_in_both[i] = t->flat[0][i] & t->flat[1][i];
    }
}

#ifdef __AVX2__
enum { GROUP = 4 };
#else
enum { GROUP = 2 };
#endif

typedef double doubles __attribute__((vector_size(8 * GROUP), may_alias, aligned(8)));
typedef int64_t masks __attribute__((vector_size(8 * GROUP)));
typedef int32_t flags __attribute__((vector_size(4 * GROUP), may_alias, aligned(4)));

/* A neighbour's step in Y, and whether it is flat. */
typedef struct extreme {
    doubles step;
    masks flat;
} extreme;

GF_INLINE extreme choose(masks which, extreme yes, extreme no)
{
    return (extreme){(doubles)((which & (masks)yes.step) | (~which & (masks)no.step)),
                     (which & yes.flat) | (~which & no.flat)};
}

/* gf_is_antialiased() for a group of pixels. A comparison that holds gives -1. */
GF_INLINE void excuse_slopes(const double *y, const int32_t *flat, int32_t *excused)
{
    extreme darkest = {0}, brightest = {0};
    masks alike = {0};
    for (int k = 0; k < 8; k++) {
        const extreme next = {
            *(const doubles *)(y + NEIGHBOURS[k]) - *(const doubles *)y,
            __builtin_convertvector(*(const flags *)(flat + NEIGHBOURS[k]), masks)};
        alike -= next.step == 0;
        darkest = choose(next.step < darkest.step, next, darkest);
        brightest = choose(next.step > brightest.step, next, brightest);
    }
    const masks slope = (alike < 3) & (darkest.step < 0) & (brightest.step > 0);
    *(flags *)excused |= __builtin_convertvector(slope & (darkest.flat | brightest.flat), flags);
}

static void excuse_row(const tile *t, int first, int32_t *restrict excused)
{
    uint8_t doubtful[2][WIDTH];
    for (int x = 0; x < WIDTH; x++) {
        int near_flat = 0;
        for (int k = 0; k < 8; k++)
            near_flat |= t->flat_in_both[first + x + NEIGHBOURS[k]];
        for (int side = 0; side < 2; side++)
            doubtful[side][x] = t->over[first + x] & near_flat & ~t->flat[side][first + x];
    }
    for (int side = 0; side < 2; side++)
        for (int x = 0; x < WIDTH; x += GROUP)
            if (memcmp(doubtful[side] + x, (uint8_t[GROUP]){0}, GROUP) != 0)
                excuse_slopes(t->y[side] + first + x, t->flat_in_both + first + x, excused + x);
}

GF_INLINE void mark_span(const gf_call *call, int y, int from, int to, gf_depth depth)
{
    const gf_yiq_args args = *(const gf_yiq_args *)call->step->args;
    for (int x = from; x < to; x++)
        gf_row(&call->out, y)[x] =
            gf_yiq_mark(&call->in, &call->with, x, y, args, gf_storage_at(call->in.shape, depth));
}

static void mark_plainly(const gf_call *call, int y, int from, int to)
{
    GF_WITH_DEPTH(call->in.shape.depth, mark_span, call, y, from, to);
}

/* The border has its own rules, which reach as far in as the apron does. */
static void mend_border(const tile *t, const gf_call *call, int y)
{
    const gf_shape shape = call->in.shape;
    const int end = t->left + t->width;
    const bool whole = y < APRON || y >= shape.height - APRON;
    mark_plainly(call, y, t->left, whole ? end : GF_MIN(APRON, end));
    mark_plainly(call, y, GF_MAX(shape.width - APRON, t->left), end);
}

static void mark_tile(tile *t, const gf_call *call)
{
    const gf_yiq_args args = *(const gf_yiq_args *)call->step->args;
    load(t, call);
    const unsigned rows_over =
        weigh(t, args.limit, gf_has_alpha(call->in.shape.layout) && is_translucent(t)) >> 1;
    if (rows_over && args.excuses)
        find_flat(t);
    for (int row = 0; row < t->rows; row++) {
        if (!(rows_over >> row & 1))
            continue;
        const int first = index_of(0, row);
        int32_t excused[WIDTH] = {0};
        uint8_t marks[WIDTH];
        if (args.excuses)
            excuse_row(t, first, excused);
        for (int x = 0; x < WIDTH; x++)
            marks[x] = t->over[first + x] * (excused[x] ? GF_MARK_EXCUSED : GF_MARK_DIFFERS);
        memcpy(gf_row(&call->out, t->top + row) + t->left, marks, t->width);
        mend_border(t, call, t->top + row);
    }
}

static bool is_equal(const tile *t, const gf_call *call)
{
    int y = t->top;
    while (y < t->top + t->rows && gf_equal_span(call, y, t->left, t->left + t->width))
        y++;
    return y == t->top + t->rows;
}

void GF_ISA_NAME(gf_yiq_cpu)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    if (shape.depth != GF_U8) {
        gf_mark_unequal_spans(call, mark_plainly);
        return;
    }
    tile t;
    for (t.top = call->out.top; t.top < call->out.bottom; t.top += ROWS) {
        t.rows = GF_MIN(ROWS, call->out.bottom - t.top);
        bool equal = true;
        for (int y = t.top; y < t.top + t.rows; y++) {
            memset(gf_row(&call->out, y), GF_MARK_SAME, shape.width);
            equal = equal && gf_equal_span(call, y, 0, shape.width);
        }
        for (t.left = 0; !equal && t.left < shape.width; t.left += WIDTH) {
            t.width = GF_MIN(WIDTH, shape.width - t.left);
            if (!is_equal(&t, call))
                mark_tile(&t, call);
        }
    }
}
