#include "io/png/fast_rows.h"

#include "io/bytes.h"

enum { INFLATING, UNFILTERING }; /* the second is one stage for each column */
enum { MAX_COLUMNS = 8, MIN_COLUMN_WIDTH = 16 };
_Static_assert(UNFILTERING + MAX_COLUMNS <= GF_COUNT((gf_reader){0}.stages), "too few stages");

/* Alone, a thread stays in its cache. Among others, it leaves the first stage as soon as it can. */
enum { STEP_ALONE = 256 << 10, STEP_AMONG_OTHERS = 4 << 20 };

/* With this many, inflating is the limit, and it stands still while the next thread wakes up. */
enum { THREADS_THAT_QUEUE = 4, QUEUED_BAND_BYTES = 1 << 20, MIN_BANDS = 32 };

bool gf_png_fast_open(gf_png_fast_rows *rows, gf_reader *reader, const uint8_t *header,
                      gf_error *err)
{
    static gf_png_unfilter_fn *const unfilters[] = GF_ISA_TABLE(gf_png_unfilter);
    rows->unfilter = unfilters[gf_cpu_isa()];
    const gf_shape shape = reader->info.shape;
    rows->columns = 1;
    rows->above = gf_alloc_zero(gf_row_bytes(shape) + MAX_COLUMNS * gf_pixel_bytes(shape), err);
    rows->stream = rows->above ? gf_png_stream_open(&reader->input, header, err) : NULL;
    if (!rows->stream)
        return false;
    reader->concurrent = true;
    const size_t partition_bytes = gf_png_partition_bytes(reader, gf_png_data_size(header));
    if (partition_bytes) {
        rows->columns = GF_CLAMP(shape.width / MIN_COLUMN_WIDTH, 1, MAX_COLUMNS);
        rows->partitions =
            gf_png_partitions_open(rows->stream, partition_bytes, reader->options.threads,
                                   &reader->stages[INFLATING], err);
        return rows->partitions != NULL;
    }
    if (reader->options.threads >= THREADS_THAT_QUEUE)
        reader->info.band_rows = GF_CLAMP(shape.height / MIN_BANDS, 1,
                                          (int)(QUEUED_BAND_BYTES / gf_row_bytes(shape)) + 1);
    return true;
}

void gf_png_fast_close(gf_png_fast_rows *rows)
{
    gf_png_partitions_close(rows->partitions);
    free(rows->stream);
    free(rows->above);
}

static bool inflate_rows(gf_png_fast_rows *rows, gf_gate *stage, const gf_view *filtered,
                         gf_error *err)
{
    const size_t size = filtered->stride * (filtered->bottom - filtered->top);
    if (rows->partitions)
        return gf_png_partitions_read(rows->partitions, filtered->stride * filtered->top,
                                      filtered->data, size, err);
    if (!gf_gate_wait(stage, filtered->top) ||
        !gf_png_stream_read(rows->stream, filtered->data, size, err))
        return false;
    gf_gate_advance(stage, filtered->bottom);
    return filtered->bottom < filtered->shape.height || gf_png_stream_finish(rows->stream, err);
}

static void unfilter_column(gf_png_fast_rows *rows, int column, const gf_view *filtered,
                            const gf_view *band)
{
    const size_t pixel = gf_pixel_bytes(band->shape), width = band->shape.width;
    const size_t begin = width * column / rows->columns * pixel;
    const size_t end = width * (column + 1) / rows->columns * pixel;
    uint8_t *const kept = rows->above + column * pixel;
    rows->unfilter(band, filtered, kept, begin, end);
    const size_t corner = column ? begin - pixel : 0;
    memcpy(kept + corner, gf_row(band, filtered->bottom - 1) + corner, end - corner);
}

static bool unfilter_rows(gf_png_fast_rows *rows, gf_gate *stages, const gf_view *filtered,
                          const gf_view *band, gf_error *err)
{
    /* Filters pair each byte with the same byte of other samples, so the swap can come first. */
    const size_t size = gf_row_bytes(band->shape);
    for (int y = filtered->top; y < filtered->bottom; y++) {
        if (*gf_row(filtered, y) >= GF_PNG_FILTER_COUNT)
            return gf_fail(err, "damaged PNG: bad adaptive filter value");
        gf_reorder_samples(gf_row(filtered, y) + 1, size, gf_sample_bytes(band->shape.depth), true);
    }
    for (int column = 0; column < rows->columns; column++) {
        if (!gf_gate_wait(&stages[column], filtered->top))
            return false;
        unfilter_column(rows, column, filtered, band);
        gf_gate_advance(&stages[column], filtered->bottom);
    }
    return true;
}

bool gf_png_fast_read(gf_png_fast_rows *rows, gf_reader *reader, const gf_view *band, gf_error *err)
{
    const size_t stride = gf_row_bytes(band->shape) + 1;
    const size_t step_bytes = reader->options.threads > 1 ? STEP_AMONG_OTHERS : STEP_ALONE;
    const int step_rows = (int)GF_DIV_UP(step_bytes, stride); /* unfiltered best in eights */
    const int step =
        GF_MIN(step_rows > 8 ? step_rows / 8 * 8 : step_rows, band->bottom - band->top);

    gf_buffer buffer = gf_buffer_pool_take(&reader->scratch);
    bool ok = gf_buffer_reserve(&buffer, stride * step, err);
    for (int y = band->top; ok && y < band->bottom; y += step) {
        const gf_view filtered = {band->shape, y, GF_MIN(y + step, band->bottom), buffer.data,
                                  stride};
        ok = inflate_rows(rows, &reader->stages[INFLATING], &filtered, err) &&
             unfilter_rows(rows, &reader->stages[UNFILTERING], &filtered, band, err);
    }
    gf_buffer_pool_give(&reader->scratch, buffer);
    if (ok && rows->partitions && band->bottom == band->shape.height)
        return gf_png_partitions_finish(rows->partitions, err);
    return ok;
}
