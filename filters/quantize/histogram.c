/* An image's colours, in hash tables with linear probing. */
#include "core/memory.h"
#include "filters/quantize/palette.h"

enum { MOST_BINS = 1 << 15 };

static uint32_t slot_of(uint32_t key, int bits)
{
    return key * 0x9E3779B1 >> (32 - bits);
}

GF_INLINE int end_of_run(const uint8_t *row, int x, int width, int channels)
{
    do
        x++;
    while (x < width && memcmp(row + x * channels, row + (x - 1) * channels, channels) == 0);
    return x;
}

/* Where the pixels that equal (x, y) end. Drawings are mostly long runs. */
static int run_end(const gf_view *image, int x, int y)
{
    return GF_WITH_CHANNELS(gf_channels(image->shape.layout), end_of_run, gf_row(image, y), x,
                            image->shape.width);
}

bool gf_has_few_colors(const gf_view *image, int most)
{
    enum { BITS = 11 };
    uint64_t seen[1 << BITS] = {0}; /* a colour plus 1 */
    const int channels = gf_channels(image->shape.layout);
    for (int y = 0; y < image->shape.height; y++) {
        for (int x = 0; x < image->shape.width; x = run_end(image, x, y)) {
            uint32_t color = 0;
            for (int c = 0; c < channels; c++)
                color = color << 8 | gf_row(image, y)[x * channels + c];
            uint32_t slot = slot_of(color, BITS);
            while (seen[slot] && seen[slot] != color + UINT64_C(1))
                slot = (slot + 1) % (1 << BITS);
            if (!seen[slot] && most-- == 0)
                return false;
            seen[slot] = color + UINT64_C(1);
        }
    }
    return true;
}

typedef struct tally {
    uint64_t sums[4], weight;
    uint32_t key;
} tally;

typedef struct counter {
    tally *tallies;
    uint16_t *slots; /* a tally's index plus 1 */
    int count, slot_bits;
    uint32_t mask; /* the bits of a point that make its key */
} counter;

/* An opaque point keeps all of its alpha, so that it shares a key with no other kind. */
static tally *tally_for(counter *c, uint32_t point)
{
    const uint32_t key = point & (gf_is_opaque_point(point) ? c->mask | 0xFF000000 : c->mask);
    uint32_t slot = slot_of(key, c->slot_bits);
    while (c->slots[slot] && c->tallies[c->slots[slot] - 1].key != key)
        slot = (slot + 1) & ((1 << c->slot_bits) - 1);
    if (!c->slots[slot]) {
        c->tallies[c->count++] = (tally){.key = key};
        c->slots[slot] = (uint16_t)c->count;
    }
    return &c->tallies[c->slots[slot] - 1];
}

/* Drops a bit from every channel, and merges the tallies in place. */
static void coarsen(counter *c)
{
    const int count = c->count;
    c->count = 0;
    c->mask = c->mask << 1 & 0xFEFEFEFE;
    memset(c->slots, 0, sizeof *c->slots << c->slot_bits);
    for (int i = 0; i < count; i++) {
        const tally old = c->tallies[i];
        tally *merged = tally_for(c, old.key);
        merged->weight += old.weight;
        for (int k = 0; k < 4; k++)
            merged->sums[k] += old.sums[k];
    }
}

static void add(counter *c, uint32_t point, uint64_t weight)
{
    tally *t = tally_for(c, point);
    t->weight += weight;
    for (int k = 0; k < 4; k++)
        t->sums[k] += weight * gf_byte_of(point, k);
    while (c->count > MOST_BINS)
        coarsen(c);
}

static void take_bins(gf_color_histogram *histogram, const counter *c, bool opaque)
{
    for (const tally *t = c->tallies; t < c->tallies + c->count; t++) {
        if (gf_is_opaque_point(t->key) != opaque)
            continue;
        gf_color_bin *bin = &histogram->bins[histogram->count++];
        bin->weight = (float)t->weight;
        for (int k = 0; k < 4; k++)
            bin->point[k] = (float)((double)t->sums[k] / (double)t->weight);
    }
}

bool gf_count_colors(gf_color_histogram *histogram, const gf_view *image, gf_error *err)
{
    const gf_shape shape = image->shape;
    const size_t room = GF_MIN((size_t)shape.width * shape.height, MOST_BINS) + 1;
    counter c = {.slot_bits = 1, .mask = UINT32_MAX};
    while ((size_t)1 << c.slot_bits < 2 * room)
        c.slot_bits++;
    *histogram = (gf_color_histogram){.bins = gf_alloc(room * sizeof(gf_color_bin), err)};
    const size_t bytes = room * sizeof(tally) + (sizeof *c.slots << c.slot_bits);
    if (!histogram->bins || !(c.tallies = gf_alloc_zero(bytes, err)))
        return false;
    c.slots = (uint16_t *)(c.tallies + room);

    for (int y = 0; y < shape.height; y++) {
        for (int x = 0, end; x < shape.width; x = end) {
            const gf_rgba pixel = gf_load_rgba(gf_row(image, y), x, shape.layout, GF_U8);
            end = run_end(image, x, y);
            if (pixel.v[GF_ALPHA] == 0)
                histogram->transparent = true;
            else
                add(&c, gf_point_of(pixel, pixel.v[GF_ALPHA] < 255), end - x);
        }
    }
    take_bins(histogram, &c, true);
    histogram->opaque_count = histogram->count;
    take_bins(histogram, &c, false);
    free(c.tallies);
    return true;
}
