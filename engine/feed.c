#include "engine/feed.h"

#include "core/memory.h"

enum { DISCARD_ROWS = 16 };

static gf_reader *reader_of(const gf_feed *feed)
{
    return feed->bands->pass->source.reader;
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
    gf_view rows; /* its data is one band for each seat */
    int band_rows;
} discarding;

static bool discard_band(void *arg, int item, int seat, gf_error *err)
{
    const discarding *d = arg;
    gf_view band = d->rows;
    band.top += item * d->band_rows;
    band.bottom = GF_MIN(band.top + d->band_rows, band.bottom);
    band.data += band.stride * d->band_rows * seat;
    return gf_reader_read(d->reader, &band, err);
}

/* On all threads, since a decoder that expects them is slower on one. */
static bool discard(gf_feed *feed, int top, int bottom, gf_error *err)
{
    if (top == bottom)
        return true;
    gf_pool *pool = feed->bands->pass->context->pool;
    const gf_file_info *info = gf_reader_info(reader_of(feed));
    const int rows = GF_MIN(GF_ROUND_UP(DISCARD_ROWS, info->band_rows), bottom - top);
    const int bands = GF_DIV_UP(bottom - top, rows), seats = GF_MIN(gf_pool_threads(pool), bands);
    const size_t stride = gf_stride(info->shape);
    uint8_t *const data = gf_alloc(stride * rows * seats, err);
    discarding d = {reader_of(feed), {info->shape, top, bottom, data, stride}, rows};
    const bool ok = data && gf_pool_run(pool, bands, seats, discard_band, &d, err);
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

bool gf_feed_open(gf_feed *feed, const gf_bands *bands, gf_error *err)
{
    const gf_shape shape = gf_level_shape(bands->pass, 0);
    *feed = (gf_feed){.bands = bands, .shared = {.shape = shape, .stride = gf_stride(shape)}};
    gf_turnstile_init(&feed->turn);

    int most = 0;
    for (int band = 1; band < bands->count; band++) {
        const gf_rows rows = inherited(bands, band);
        most = GF_MAX(most, rows.bottom - rows.top);
    }
    if (most > 0 && !(feed->shared.data = gf_alloc(most * feed->shared.stride, err)))
        return false;
    return discard(feed, 0, gf_band_decodes(bands, 0).top, err);
}

void gf_feed_close(gf_feed *feed)
{
    gf_turnstile_destroy(&feed->turn);
    free(feed->shared.data);
}

/* Decodes from `top` down to a band's first row, through its buffer. */
static bool skip_to(const gf_feed *feed, int top, const gf_view *rows, gf_error *err)
{
    for (gf_view part = *rows; top < rows->top; top = part.bottom) {
        part.top = top;
        part.bottom = GF_MIN(top + rows->bottom - rows->top, rows->top);
        if (!gf_reader_read(reader_of(feed), &part, err))
            return false;
    }
    return true;
}

bool gf_feed_band(gf_feed *feed, int band, const gf_view *rows, gf_error *err)
{
    const gf_rows fresh = gf_band_decodes(feed->bands, band);
    if (fresh.top < fresh.bottom) {
        const gf_view part = gf_band(rows, GF_MAX(fresh.top, rows->top), fresh.bottom);
        if (!skip_to(feed, fresh.top, rows, err) || !gf_read_rows(reader_of(feed), &part, err))
            return false;
    }
    if (!feed->shared.data)
        return true;

    if (!gf_turnstile_wait(&feed->turn, band))
        return false;
    gf_copy_rows(rows, &feed->shared);
    const gf_rows next = inherited(feed->bands, band + 1);
    feed->shared.top = next.top;
    feed->shared.bottom = next.bottom;
    gf_copy_rows(&feed->shared, rows);
    gf_turnstile_advance(&feed->turn, band + 1);
    return true;
}

bool gf_feed_finish(gf_feed *feed, gf_error *err)
{
    const gf_rows last = gf_band_decodes(feed->bands, feed->bands->count - 1);
    return discard(feed, last.bottom, feed->shared.shape.height, err);
}

void gf_feed_cancel(gf_feed *feed)
{
    gf_reader_cancel(reader_of(feed));
    gf_turnstile_cancel(&feed->turn);
}
