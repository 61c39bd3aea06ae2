/*
 * Halves the space of points until a box has few candidates or is one cell. Each box drops the
 * entries that the one nearest its centre beats throughout, as in Kanungo's filtering algorithm.
 */
#include "filters/quantize/palette.h"

typedef struct box {
    int low[4], size[4];
} box;

typedef struct candidates {
    int count;
    uint8_t entries[GF_MOST_COLORS];
} candidates;

typedef struct builder {
    gf_color_search *search;
    int short_list;    /* a box with no more candidates is not divided */
    int used;          /* of the lists' capacity */
    int cell_size[4];  /* in this half of the grid */
    uint32_t fallback; /* the list of all its entries, for when there is no more room */
} builder;

/* The difference of two squared distances is linear, so one corner decides. */
static bool is_beaten(uint32_t point, uint32_t winner, const box *b)
{
    int margin = 0;
    for (int c = 0; c < 4; c++) {
        const int p = gf_byte_of(point, c), w = gf_byte_of(winner, c);
        const int corner = b->low[c] + (p > w ? b->size[c] - 1 : 0);
        margin += (p - w) * (p + w - 2 * corner);
    }
    return margin > 0;
}

static void filter(candidates *to, const candidates *from, const uint32_t *points, const box *b)
{
    uint32_t centre = 0, best = UINT32_MAX;
    for (int c = 0; c < 4; c++)
        centre |= (uint32_t)(b->low[c] + b->size[c] / 2) << 8 * c;
    for (int i = 0; i < from->count; i++) {
        const int entry = from->entries[i];
        const uint32_t key = gf_squared_distance(points[entry], centre) << 8 | entry;
        best = GF_MIN(best, key);
    }
    to->count = 0;
    for (int i = 0; i < from->count; i++) {
        to->entries[to->count] = from->entries[i];
        to->count += !is_beaten(points[from->entries[i]], points[best & 0xFF], b);
    }
}

static uint32_t add_list(builder *b, const candidates *list)
{
    const int start = b->used, units = GF_DIV_UP(list->count, GF_LIST_UNIT);
    if (start + units * GF_LIST_UNIT > GF_LIST_CAPACITY - GF_MOST_COLORS && b->fallback)
        return b->fallback;
    for (int i = 0; i < units * GF_LIST_UNIT; i++, b->used++) {
        const uint8_t entry = list->entries[GF_MIN(i, list->count - 1)];
        b->search->listed_entries[b->used] = entry;
        b->search->listed_points[b->used] = b->search->palette.points[entry];
    }
    return (uint32_t)start << 8 | units;
}

static void fill_cells(const builder *b, const box *part, uint32_t list)
{
    const int *low = part->low, *size = part->size, *step = b->cell_size;
    for (int alpha = low[3]; alpha < low[3] + size[3]; alpha += step[3]) {
        for (int blue = low[2]; blue < low[2] + size[2]; blue += step[2]) {
            for (int green = low[1]; green < low[1] + size[1]; green += step[1]) {
                const uint32_t first =
                    gf_cell_of((uint32_t)alpha << 24 | blue << 16 | green << 8 | low[0]);
                for (int i = 0; i < size[0] / step[0]; i++)
                    b->search->cells[first + i] = list;
            }
        }
    }
}

static void divide(builder *b, box part, const candidates *outer)
{
    candidates list;
    filter(&list, outer, b->search->palette.points, &part);
    int longest = -1;
    for (int c = 0; c < 4; c++)
        if (part.size[c] > b->cell_size[c] && (longest < 0 || part.size[c] > part.size[longest]))
            longest = c;
    if (list.count <= b->short_list || longest < 0) {
        fill_cells(b, &part, add_list(b, &list));
        return;
    }
    part.size[longest] /= 2;
    divide(b, part, &list);
    part.low[longest] += part.size[longest];
    divide(b, part, &list);
}

/* Returns how much of the lists' capacity is then used. */
static int fill_half(builder b, box all, bool opaque)
{
    candidates list = {.count = gf_eligible_entries(&b.search->palette, opaque)};
    for (int i = 0; i < list.count; i++)
        list.entries[i] = (uint8_t)i;
    b.fallback = add_list(&b, &list);
    divide(&b, all, &list);
    return b.used;
}

/* Short lists take longer to make than a small image takes to search long ones. */
void gf_list_candidates(gf_color_search *search, gf_shape image)
{
    enum { SMALL_PIXELS = 1 << 18 };
    const int short_list =
        GF_LIST_UNIT * ((int64_t)image.width * image.height < SMALL_PIXELS ? 4 : 1);
    const int used = fill_half((builder){search, short_list, .cell_size = {8, 8, 8, 1}},
                               (box){{0, 0, 0, 255}, {256, 256, 256, 1}}, true);
    if (gf_has_alpha(image.layout))
        fill_half((builder){search, 2 * short_list, used, .cell_size = {16, 16, 16, 32}},
                  (box){.size = {256, 256, 256, 256}}, false);
}
