#include "io/jpeg/scan_index.h"

#include <stdatomic.h>

#include "core/memory.h"

enum { SUBSEQUENCE_BYTES = 16 << 10, OVERLAP_BYTES = 2 << 10 };

/* Until they are joined, units and DC values count from an unknown start. */
typedef struct subsequence {
    gf_jpeg_cursor start, stop;
    bool sound;
} subsequence;

struct gf_jpeg_index {
    const gf_jpeg_scan *scan;
    const gf_jpeg_window *data;
    gf_jpeg_unit_fn *decode_unit;
    atomic_int taken, finished;
    int count, joined;
    subsequence parts[];
};

gf_jpeg_index *gf_jpeg_index_open(const gf_jpeg_scan *scan, const gf_jpeg_window *data,
                                  gf_jpeg_unit_fn *decode_unit, gf_error *err)
{
    const int count =
        GF_MAX((int)(data->end / SUBSEQUENCE_BYTES), 1); /* the rest has none after it */
    gf_jpeg_index *index = gf_alloc_zero(sizeof *index + count * sizeof *index->parts, err);
    if (index)
        *index = (gf_jpeg_index){scan, data, decode_unit, .count = count};
    return index;
}

/* To the first unit that has loaded the bytes before `offset`. False at a flaw, or the scan's end.
 */
static bool skim(const gf_jpeg_index *index, gf_jpeg_cursor *cursor, size_t offset)
{
    gf_error ignored;
    while (cursor->offset < offset)
        if (cursor->unit == index->scan->units ||
            !index->decode_unit(index->scan, cursor, index->data, NULL, &ignored))
            return false;
    return true;
}

static void guess(gf_jpeg_index *index, int i)
{
    subsequence *part = &index->parts[i];
    const size_t begin = (size_t)i * SUBSEQUENCE_BYTES;
    gf_jpeg_cursor cursor = {.offset = begin - GF_MIN(begin, OVERLAP_BYTES)};
    while (!skim(index, &cursor, begin)) { /* a flaw may only mean that it is not yet in step */
        if (cursor.invented)
            return;
        cursor = (gf_jpeg_cursor){.offset = cursor.offset};
    }
    cursor.unit = 0;
    part->start = part->stop = cursor;
    part->sound = skim(index, &part->stop, begin + SUBSEQUENCE_BYTES);
}

/* Takes a true cursor through a subsequence. */
static bool pass(const gf_jpeg_index *index, int i, gf_jpeg_cursor *cursor)
{
    const subsequence *part = &index->parts[i];
    if (!part->sound || cursor->offset != part->start.offset ||
        cursor->count != part->start.count || cursor->invented || part->start.invented ||
        part->stop.unit > index->scan->units - cursor->unit)
        return skim(index, cursor, (i + (size_t)1) * SUBSEQUENCE_BYTES);
    gf_jpeg_cursor stop = part->stop;
    stop.unit += cursor->unit;
    for (int c = 0; c < GF_COUNT(stop.dc); c++)
        stop.dc[c] = (int16_t)(stop.dc[c] - part->start.dc[c] + cursor->dc[c]);
    *cursor = stop;
    return true;
}

bool gf_jpeg_index_build(gf_jpeg_index *index)
{
    bool last = false;
    for (int i; (i = index->taken++) < index->count; last = ++index->finished == index->count)
        guess(index, i);
    for (gf_jpeg_cursor cursor = {0};
         last && index->joined < index->count && pass(index, index->joined, &cursor);)
        index->parts[index->joined++].stop = cursor;
    return last;
}

gf_jpeg_cursor gf_jpeg_index_find(const gf_jpeg_index *index, int unit)
{
    int before = index->joined;
    while (before > 0 && index->parts[before - 1].stop.unit > unit)
        before--;
    return before > 0 ? index->parts[before - 1].stop : (gf_jpeg_cursor){0};
}
