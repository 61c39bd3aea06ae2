/*
 * A line is a row or a column, cut down to where the images differ, so that a sidebar which stays
 * does not hide the move of what is beside it. Blank lines match anywhere, so a move is anchored by
 * an edge, two unlike lines in succession, that each image has exactly once.
 */
#include "workflows/compare/moves.h"

#include <stdio.h>

#include "core/memory.h"

enum {
    LEAST_SPAN = 8,     /* lines from a move's first edge to its last: more than a letter's stem */
    LEAST_SHARE = 16,   /* a move explains at least one in this many of the changed lines */
    SAMPLED_ROWS = 256, /* the most that go into the fingerprints of columns */
};

typedef struct lines {
    const gf_view *image;
    uint64_t *keys;
    int count;
} lines;

typedef struct findings {
    gf_move moves[GF_MAX_MOVES];
    int count;
    double share; /* of the difference, which they explain */
} findings;

typedef struct search {
    gf_context *context;
    const gf_view *marks;
    gf_held_rows *held;
    lines sides[2];
    findings best;

    /* Of the attempt in hand. */
    bool columns;
    gf_area changed;
    int *rows, row_count; /* those with a difference */
    bool *differs;        /* for each line of the marks */
} search;

static uint64_t stir(uint64_t key, uint64_t word)
{
    key = (key ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return key ^ key >> 29;
}

/* Four chains of multiplications keep up with memory, where gf_hash() would be the slowest part. */
static uint64_t fingerprint(const uint8_t *bytes, size_t size)
{
    uint64_t keys[4] = {0}, words[4];
    for (; size >= sizeof words; bytes += sizeof words, size -= sizeof words) {
        memcpy(words, bytes, sizeof words);
        for (int i = 0; i < 4; i++)
            keys[i] = stir(keys[i] + 1, words[i]);
    }
    uint64_t key = stir(stir(stir(stir(0, keys[0]), keys[1]), keys[2]), keys[3]);
    while (size--)
        key = stir(key + 1, *bytes++);
    return key;
}

/* Hashes down each byte of the rows, which vectorises, and then joins the bytes of each pixel. */
static bool key_columns(const search *s, lines *side, gf_error *err)
{
    const size_t size = gf_row_bytes(side->image->shape);
    uint32_t *sums = gf_alloc_zero(size * sizeof *sums, err);
    if (!sums)
        return false;
    for (int i = 0; i < s->row_count; i += GF_DIV_UP(s->row_count, SAMPLED_ROWS)) {
        const uint8_t *row = gf_row(side->image, s->rows[i]);
        for (size_t k = 0; k < size; k++)
            sums[k] = sums[k] * 0x9E3779B1 + row[k];
    }
    const size_t pixel = gf_pixel_bytes(side->image->shape);
    for (int x = 0; x < side->count; x++)
        side->keys[x] = fingerprint((const uint8_t *)(sums + x * pixel), pixel * sizeof *sums);
    free(sums);
    return true;
}

static bool make_keys(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    search *s = arg;
    lines *side = &s->sides[item];
    const gf_shape shape = side->image->shape;
    side->count = s->columns ? shape.width : shape.height;
    free(side->keys);
    if (!(side->keys = gf_alloc(side->count * sizeof *side->keys, err)))
        return false;
    if (s->columns)
        return key_columns(s, side, err);
    const size_t pixel = gf_pixel_bytes(shape);
    for (int y = 0; y < side->count; y++) {
        const gf_view *image = s->held && !s->held->a[y] ? s->sides[1].image : side->image;
        side->keys[y] =
            s->held && !s->held->b[y]
                ? 0
                : fingerprint(gf_row(image, y) + s->changed.x * pixel, s->changed.width * pixel);
    }
    return true;
}

static bool is_edge(const lines *side, int line)
{
    return line > 0 && line < side->count && side->keys[line] != side->keys[line - 1];
}

/* Whether A's line is in B, `by` further on. */
static bool matches(const search *s, int line, int by)
{
    const lines *a = &s->sides[0], *b = &s->sides[1];
    return line >= 0 && line < a->count && line + by >= 0 && line + by < b->count &&
           a->keys[line] == b->keys[line + by];
}

typedef struct edge {
    uint64_t key;
    int side, line;
} edge;

static int by_key_and_side(const void *p, const void *q)
{
    const edge *a = p, *b = q;
    return a->key != b->key ? a->key < b->key ? -1 : 1 : a->side - b->side;
}

/* For each of A's lines, how far the edge before it has moved; 0 where that is not known. */
static int *find_anchors(const search *s, gf_error *err)
{
    edge *edges = gf_alloc((s->sides[0].count + (size_t)s->sides[1].count) * sizeof *edges, err);
    int *anchors = edges ? gf_alloc_zero(s->sides[0].count * sizeof *anchors, err) : NULL;
    int count = 0;
    for (int side = 0; anchors && side < 2; side++) {
        const uint64_t *keys = s->sides[side].keys;
        for (int i = 1; i < s->sides[side].count; i++)
            if (is_edge(&s->sides[side], i))
                edges[count++] = (edge){stir(stir(1, keys[i - 1]), keys[i]), side, i};
    }
    if (anchors)
        qsort(edges, count, sizeof *edges, by_key_and_side);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && edges[end].key == edges[first].key)
            end++;
        if (end - first == 2 && edges[first].side < edges[first + 1].side)
            anchors[edges[first].line] = edges[first + 1].line - edges[first].line;
    }
    free(edges);
    return anchors;
}

/* The lines around an anchor that moved with it, less those at the ends that look as they did. */
static gf_move grow_move(const search *s, int anchor, int by, int floor)
{
    int from = anchor, end = anchor + 1;
    while (from > floor && matches(s, from - 1, by))
        from--;
    while (matches(s, end, by))
        end++;
    while (from < anchor && matches(s, GF_MIN(from, from + by), 0))
        from++;
    while (end > anchor + 1 && matches(s, GF_MAX(end, end + by) - 1, 0))
        end--;
    return (gf_move){s->columns, from, end - from, by};
}

static int marked_lines(const search *s)
{
    return s->columns ? s->marks->shape.width : s->marks->shape.height;
}

/* Not those whose changes the metric excused: explaining them explains no failure. */
static int changed_lines(const search *s, int from, int end)
{
    int count = 0;
    for (int line = from; line < end; line++)
        count += !matches(s, line, 0) && (line >= marked_lines(s) || s->differs[line]);
    return count;
}

static int span_of_edges(const search *s, const gf_move *move)
{
    int first = move->from, last = move->from + move->count;
    while (first < last && !is_edge(&s->sides[0], first))
        first++;
    while (first < last && !is_edge(&s->sides[0], last))
        last--;
    return last - first;
}

/* A real move changes both the place that it leaves and the one that it takes. */
static void keep_if_notable(const search *s, const gf_move *move, int changed, findings *found)
{
    const int to = move->from + move->by;
    const int left = changed_lines(s, move->from, move->from + move->count);
    const int taken = changed_lines(s, to, to + move->count), explained = GF_MIN(left, taken);
    if (explained > 0 && (int64_t)explained * LEAST_SHARE >= changed &&
        found->count < GF_MAX_MOVES) {
        found->moves[found->count++] = *move;
        found->share += (double)explained / GF_MAX(changed, explained);
    }
}

/* Stretches that moved alike are one move, whatever changed between them. */
static findings list_moves(const search *s, const int *anchors)
{
    const int changed = changed_lines(s, 0, GF_MIN(s->sides[0].count, s->sides[1].count));
    findings found = {0};
    gf_move open = {0};
    for (int line = 0, floor = 0; line < s->sides[0].count; line++) {
        if (line < floor || anchors[line] == 0)
            continue;
        const gf_move next = grow_move(s, line, anchors[line], floor);
        floor = next.from + next.count;
        if (next.by == open.by) {
            open.count = floor - open.from;
        } else if (span_of_edges(s, &next) >= LEAST_SPAN) {
            keep_if_notable(s, &open, changed, &found);
            open = next;
        }
    }
    keep_if_notable(s, &open, changed, &found);
    return found;
}

static void find_changed(search *s, gf_area within)
{
    s->row_count = 0;
    for (int y = within.y; y < within.y + within.height; y++) {
        if (s->held && !s->held->a[y])
            continue;
        const uint8_t *row = gf_row(s->marks, y);
        const uint8_t *first = memchr(row + within.x, GF_MARK_DIFFERS, within.width);
        if (!first)
            continue;
        const uint8_t *last = memrchr(row + within.x, GF_MARK_DIFFERS, within.width);
        const gf_area span = {(int)(first - row), y, (int)(last - first) + 1, 1};
        s->changed = s->row_count ? gf_area_around(s->changed, span) : span;
        s->rows[s->row_count++] = y;
    }
}

static void find_differing_lines(const search *s)
{
    bool *restrict differs = s->differs;
    memset(differs, false, marked_lines(s));
    for (int i = 0; !s->columns && i < s->row_count; i++)
        differs[s->rows[i]] = true;
    for (int i = 0; s->columns && i < s->row_count; i += GF_DIV_UP(s->row_count, SAMPLED_ROWS)) {
        const uint8_t *row = gf_row(s->marks, s->rows[i]);
        for (int x = 0, width = s->marks->shape.width; x < width; x++)
            differs[x] |= row[x] == GF_MARK_DIFFERS;
    }
}

/* Both ends of an anchor touch rows that differ, so fewer rows have all the anchors, and more. */
static bool wants_more_rows(const search *s, const int *anchors)
{
    const int count = s->sides[0].count;
    if (!s->held || s->columns || !memchr(s->held->b, false, count))
        return false;
    int line = 0;
    while (line < count && anchors[line] == 0)
        line++;
    return line < count;
}

/* Looks for moves in an area that holds the share `weight` of all the differences. */
static bool attempt(search *s, gf_area within, double weight, gf_error *err)
{
    if (s->best.share >= weight / 2)
        return true;
    find_changed(s, gf_area_common(within, gf_area_of(s->marks->shape)));
    if (s->row_count == 0)
        return true;
    find_differing_lines(s);
    if (!gf_pool_run(s->context->pool, 2, 2, make_keys, s, err))
        return false;
    int *anchors = find_anchors(s, err);
    if (!anchors)
        return false;
    if (wants_more_rows(s, anchors))
        s->held->wanting = true;
    findings found = list_moves(s, anchors);
    found.share *= weight;
    s->best = found.share > s->best.share ? found : s->best;
    free(anchors);
    return true;
}

/* A box drawn out to the whole image, in the direction of the move. */
static gf_area lane_through(const search *s, gf_area box)
{
    return s->columns ? (gf_area){0, box.y, GF_MAX_SIDE, box.height}
                      : (gf_area){box.x, 0, box.width, GF_MAX_SIDE};
}

/* The lane of the largest region, widened until it cuts no other. */
static gf_change busiest_lane(const search *s, const gf_change *regions, int count)
{
    gf_change lane = regions[0];
    for (int i = 1; i < count; i++)
        lane = regions[i].pixels > lane.pixels ? regions[i] : lane;
    for (int64_t before = 0; lane.pixels != before;) {
        before = lane.pixels;
        lane = (gf_change){lane_through(s, lane.area), 0};
        for (int i = 0; i < count; i++)
            if (gf_area_common(lane.area, regions[i].area).width > 0)
                lane = (gf_change){gf_area_around(lane.area, regions[i].area),
                                   lane.pixels + regions[i].pixels};
    }
    return lane;
}

/* Other changes on the same lines hide a move, so the second attempt leaves the lesser ones out. */
static bool search_lines(search *s, bool columns, const gf_comparison *result, gf_error *err)
{
    s->columns = columns;
    const gf_change lane = busiest_lane(s, result->regions, result->region_count);
    const double weight = (double)lane.pixels / (double)result->diff_pixels;
    return attempt(s, gf_area_of(s->marks->shape), 1, err) &&
           (weight == 1 || weight < 0.5 || attempt(s, lane.area, weight, err));
}

bool gf_find_moves(gf_context *context, const gf_pair *pair, const gf_view *marks,
                   gf_held_rows *held, gf_comparison *result, gf_error *err)
{
    if (result->region_count == 0)
        return true;
    search s = {context, marks, held, .sides = {{.image = &pair->a}, {.image = &pair->b}}};
    const bool ok = (s.rows = gf_alloc(marks->shape.height * sizeof *s.rows, err)) &&
                    (s.differs = gf_alloc(GF_MAX(marks->shape.width, marks->shape.height), err)) &&
                    search_lines(&s, false, result, err) && search_lines(&s, true, result, err);
    memcpy(result->moves, s.best.moves, sizeof result->moves);
    result->move_count = s.best.count;
    free(s.rows);
    free(s.differs);
    free(s.sides[0].keys);
    free(s.sides[1].keys);
    return ok;
}

void gf_describe_move(const gf_move *move, char *text, size_t size)
{
    static const char *const directions[2][2] = {{"up", "down"}, {"left", "right"}};
    snprintf(text, size, "%s from %d moved %s by %d", move->columns ? "columns" : "rows",
             move->from, directions[move->columns][move->by > 0], abs(move->by));
}
