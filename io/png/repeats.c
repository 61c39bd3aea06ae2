#include "io/png/repeats.h"

#include <stdlib.h>
#include <string.h>

#include "io/png/sampling.h"

static bool has_equal_neighbour(const gf_view *strip, gf_png_sample sample)
{
    enum { NEIGHBOURS = GF_PNG_ROWS_ABOVE + GF_DITHER_SLANTS + 24 };
    for (int i = 0; i < NEIGHBOURS; i++) {
        const uint8_t *neighbour = gf_png_neighbour(strip, sample, i);
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a sample has bytes */
        if (neighbour && memcmp(neighbour, sample.bytes, GF_PNG_SAMPLE_BYTES) == 0)
            return true;
    }
    return false;
}

bool gf_png_has_few_colours(const gf_view *strip)
{
    const gf_view patch = gf_png_patch_of(strip);
    const int step = gf_pixel_bytes(patch.shape);
    uint32_t seen[(1 << GF_PNG_COLOUR_BITS) / 32] = {0};
    int edges = 0, colours = 0;
    for (int y = patch.top; y < patch.bottom; y++) {
        for (int x = 1; x < patch.shape.width; x++) {
            const int colour = gf_png_colour_after_edge(gf_row(&patch, y) + x * step, step);
            if (colour < 0)
                continue;
            edges++;
            colours += ~seen[colour / 32] >> colour % 32 & 1;
            seen[colour / 32] |= 1u << colour % 32;
        }
    }
    return gf_png_colours_are_few(edges, colours);
}

gf_png_repetition gf_png_pixels_repeat(const gf_view *strip)
{
    if (gf_row_bytes(strip->shape) < GF_PNG_SAMPLE_BYTES)
        return GF_PNG_MOSTLY;
    enum { FEW = GF_PNG_SAMPLES / 4, MOST = 2 * GF_PNG_SAMPLES / 3 };
    int missed = 0;
    for (int i = 0; i < GF_PNG_SAMPLES && missed <= MOST; i++) {
        const gf_png_sample sample = gf_png_sample_of(strip, i, GF_PNG_SAMPLE_BYTES);
        missed += !has_equal_neighbour(strip, sample);
    }
    if (missed <= FEW || gf_png_has_few_colours(strip))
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
