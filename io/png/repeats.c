#include "io/png/repeats.h"

#include <stdlib.h>
#include <string.h>

#include "io/png/matches.h"

static bool has_equal_neighbour(const gf_view *strip, gf_png_sample sample)
{
    enum { NEIGHBOURS = GF_PNG_ROWS_ABOVE + 24 };
    for (int i = 0; i < NEIGHBOURS; i++) {
        const uint8_t *neighbour = gf_png_neighbour(strip, sample, i);
        if (neighbour && memcmp(neighbour, sample.bytes, GF_PNG_SAMPLE_BYTES) == 0)
            return true;
    }
    return false;
}

static bool recurs_on_a_slant(const gf_view *strip, gf_png_sample sample)
{
    const size_t step = (size_t)GF_DITHER_SIDE * gf_pixel_bytes(strip->shape);
    const size_t last = gf_row_bytes(strip->shape) - GF_PNG_SAMPLE_BYTES, at = sample.bytes_before;
    if (sample.rows_above < GF_DITHER_SIDE)
        return false;
    const uint8_t *row = sample.bytes - at - GF_DITHER_SIDE * strip->stride;
    for (size_t x = at - GF_MIN(at / step, GF_DITHER_SLANTS) * step;
         x <= GF_MIN(at + GF_DITHER_SLANTS * step, last); x += step)
        if (memcmp(row + x, sample.bytes, GF_PNG_SAMPLE_BYTES) == 0)
            return true;
    return false;
}

/* In a photograph, the colour beyond an edge is nearly always new. In a map it is one of a few. */
static bool has_few_colours(const gf_view *strip)
{
    enum { ROWS = 4, COLUMNS = 256, SLOT_BITS = 9, EDGE = 12, LEAST_EDGES = 48 };
    if (strip->shape.depth != GF_U8 || gf_colors(strip->shape.layout) == 1)
        return false;
    const int step = gf_pixel_bytes(strip->shape), width = GF_MIN(strip->shape.width, COLUMNS);
    const int rows = GF_MIN(strip->bottom - strip->top, ROWS);
    uint32_t seen[1 << SLOT_BITS] = {0};
    int edges = 0, known = 0;
    for (int i = 0; i < rows; i++) {
        const uint8_t *at = gf_row(strip, (strip->top + strip->bottom - rows) / 2 + i) +
                            (size_t)(strip->shape.width - width) / 2 * step;
        for (int x = 1; x < width; x++, at += step) {
            if (abs(at[step + 1] - at[1]) < EDGE)
                continue;
            const uint32_t colour = gf_load_le(at + step, 3);
            uint32_t *slot = &seen[colour * 0x9E3779B1u >> (32 - SLOT_BITS)];
            edges++;
            known += *slot == colour;
            *slot = colour;
        }
    }
    return edges >= LEAST_EDGES && 3 * known > edges;
}

gf_png_repetition gf_png_pixels_repeat(const gf_view *strip)
{
    if (gf_row_bytes(strip->shape) < GF_PNG_SAMPLE_BYTES)
        return GF_PNG_MOSTLY;
    enum { FEW = GF_PNG_SAMPLES / 4, MOST = 2 * GF_PNG_SAMPLES / 3 };
    int missed = 0;
    for (int i = 0; i < GF_PNG_SAMPLES && missed <= MOST; i++) {
        const gf_png_sample sample = gf_png_sample_of(strip, i, GF_PNG_SAMPLE_BYTES);
        missed += !has_equal_neighbour(strip, sample) && !recurs_on_a_slant(strip, sample);
    }
    if (missed <= FEW || has_few_colours(strip))
        return GF_PNG_MOSTLY;
    return missed > MOST ? GF_PNG_HARDLY : GF_PNG_PARTLY;
}

enum { PARTS = 16, SAMPLE_BYTES = 48 };
enum { MIN_CHANGES = 3, MIN_FOUND = 4, FOUND_PER_MISS = 6 };

static bool is_varied(const uint8_t *sample)
{
    uint8_t changes = 0;
    for (int i = 0; i < SAMPLE_BYTES; i++)
        changes += sample[i] != sample[i - 1];
    return changes >= MIN_CHANGES;
}

/* One that takes in the start of a long row would miss a pattern that repeats along it. */
static const uint8_t *find_sample(const uint8_t *data, size_t from, size_t end, size_t stride)
{
    enum { STEP = 4 * SAMPLE_BYTES + 1 };
    for (size_t at = from; at + SAMPLE_BYTES <= end; at += STEP)
        if (is_varied(data + at) &&
            (stride < STEP || (at + SAMPLE_BYTES) % stride > 2 * SAMPLE_BYTES))
            return data + at;
    return NULL;
}

/* Goes by the sample's largest difference, which is likely to be its rarest byte. */
static bool occurs_before(const uint8_t *sample, size_t reach)
{
    enum { MAX_TRIES = 256 };
    int key = 0;
    for (int i = 1; i < SAMPLE_BYTES; i++)
        if (abs((int8_t)sample[i]) > abs((int8_t)sample[key]))
            key = i;
    const uint8_t *first = sample + key - reach, *at = sample + key;
    for (int i = 0; i < MAX_TRIES && (at = memrchr(first, sample[key], at - first)); i++)
        if (memcmp(at - key, sample, SAMPLE_BYTES) == 0)
            return true;
    return false;
}

/* Takes samples of what runs cannot code, and looks for each in the bytes before it. */
bool gf_png_rows_repeat(const uint8_t *data, size_t size, size_t stride)
{
    const size_t part = size / PARTS;
    int found = 0, missed = 0;
    /* From the end, where the most lies before a sample. A photograph costs two searches. */
    for (int i = PARTS - 1; i > 0 && missed <= 1 + found / FOUND_PER_MISS; i--) {
        const uint8_t *sample = find_sample(data, i * part, (i + 1) * part, stride);
        if (!sample)
            continue;
        const bool hit = occurs_before(sample, GF_MIN(sample - data, GF_DEFLATE_WINDOW));
        found += hit;
        missed += !hit;
    }
    return found >= MIN_FOUND && found >= missed * FOUND_PER_MISS;
}
