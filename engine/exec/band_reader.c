#include "engine/exec/band_reader.h"

#include "core/memory.h"

enum { DISCARD_ROWS = 16 };

static gf_reader *reader_of(const gf_band_reader *reader)
{
    return reader->bands->pass->source.reader;
}

void gf_unify_nans(const gf_view *rows)
{
    const int samples = gf_row_samples(rows->shape);
    for (int y = rows->top; y < rows->bottom; y++) {
        float *row = (float *)gf_row(rows, y);
        for (int i = 0; i < samples; i++)
            gf_store_value(row, i, GF_F32, row[i]);
    }
}

bool gf_read_rows(gf_reader *reader, const gf_view *rows, gf_error *err)
{
    if (!gf_reader_read(reader, rows, err))
        return false;
    if (rows->shape.depth == GF_F32)
        gf_unify_nans(rows);
    return true;
}

typedef struct discarding {
    gf_reader *reader;
    gf_view rows; /* its data is one band for each worker */
    int band_rows;
} discarding;

static bool discard_band(void *arg, int item, int worker, gf_error *err)
{
    const discarding *d = arg;
    gf_view band = d->rows;
    band.top += item * d->band_rows;
    band.bottom = GF_MIN(band.top + d->band_rows, band.bottom);
    band.data += band.stride * d->band_rows * worker;
    return gf_reader_read(d->reader, &band, err);
}

/* On all threads, since a decoder that expects them is slower on one. */
static bool discard(gf_band_reader *reader, int top, int bottom, gf_error *err)
{
    if (top == bottom)
        return true;
    gf_pool *pool = reader->bands->pass->context->pool;
    const gf_file_info *info = gf_reader_info(reader_of(reader));
    const int rows = GF_MIN(GF_ROUND_UP(DISCARD_ROWS, info->band_rows), bottom - top);
    const int bands = GF_DIV_UP(bottom - top, rows), workers = GF_MIN(gf_pool_threads(pool), bands);
    const size_t stride = gf_stride(info->shape);
    uint8_t *const data = gf_alloc(stride * rows * workers, err);
    discarding d = {reader_of(reader), {info->shape, top, bottom, data, stride}, rows};
    const bool ok = data && gf_pool_run(pool, bands, workers, discard_band, &d, err);
    free(data);
    return ok;
}

/* The rows that a band needs and earlier ones decoded. */
static gf_rows inherited(const gf_bands *bands, int band)
{
    if (band == bands->count)
        return (gf_rows){0, 0};
    return (gf_rows){gf_band_holds(bands, band, 0).top, gf_band_decodes(bands, band).top};
}

bool gf_band_reader_open(gf_band_reader *reader, const gf_bands *bands, gf_error *err)
{
    const gf_shape shape = gf_level_shape(bands->pass, 0);
    *reader =
        (gf_band_reader){.bands = bands, .shared = {.shape = shape, .stride = gf_stride(shape)}};
    gf_gate_init(&reader->turn);

    int most = 0;
    for (int band = 1; band < bands->count; band++) {
        const gf_rows rows = inherited(bands, band);
        most = GF_MAX(most, rows.bottom - rows.top);
    }
    if (most > 0 && !(reader->shared.data = gf_alloc(most * reader->shared.stride, err)))
        return false;
    return discard(reader, 0, gf_band_decodes(bands, 0).top, err);
}

void gf_band_reader_close(gf_band_reader *reader)
{
    gf_gate_destroy(&reader->turn);
    free(reader->shared.data);
}

/* Decodes from `top` down to a band's first row, through its buffer. */
static bool skip_to(const gf_band_reader *reader, int top, const gf_view *rows, gf_error *err)
{
    for (gf_view part = *rows; top < rows->top; top = part.bottom) {
        part.top = top;
        part.bottom = GF_MIN(top + rows->bottom - rows->top, rows->top);
        if (!gf_reader_read(reader_of(reader), &part, err))
            return false;
    }
    return true;
}

bool gf_band_reader_read(gf_band_reader *reader, int band, const gf_view *rows, gf_error *err)
{
    const gf_rows fresh = gf_band_decodes(reader->bands, band);
    if (fresh.top < fresh.bottom) {
        const gf_view part = gf_band(rows, GF_MAX(fresh.top, rows->top), fresh.bottom);
        if (!skip_to(reader, fresh.top, rows, err) || !gf_read_rows(reader_of(reader), &part, err))
            return false;
    }
    if (!reader->shared.data)
        return true;

    if (!gf_gate_wait(&reader->turn, band))
        return false;
    gf_copy_rows(rows, &reader->shared);
    const gf_rows next = inherited(reader->bands, band + 1);
    reader->shared.top = next.top;
    reader->shared.bottom = next.bottom;
    gf_copy_rows(&reader->shared, rows);
    gf_gate_advance(&reader->turn, band + 1);
    return true;
}

bool gf_band_reader_finish(gf_band_reader *reader, gf_error *err)
{
    const gf_rows last = gf_band_decodes(reader->bands, reader->bands->count - 1);
    return discard(reader, last.bottom, reader->shared.shape.height, err);
}

void gf_band_reader_cancel(gf_band_reader *reader)
{
    gf_reader_cancel(reader_of(reader));
    gf_gate_cancel(&reader->turn);
}
