#include "engine/drain.h"

#include "core/memory.h"

bool gf_drain_open(gf_drain *drain, const gf_bands *bands, gf_error *err)
{
    *drain = (gf_drain){.writer = bands->pass->sink.writer};
    gf_turnstile_init(&drain->turn);
    if (!drain->writer)
        return true;
    const gf_shape shape = gf_level_shape(bands->pass, bands->pass->count);
    const int rows = GF_MIN(gf_writer_strip_rows(drain->writer), shape.height);
    if (bands->rows >= rows)
        return true;
    const size_t stride = gf_stride(shape);
    drain->strip = (gf_view){shape, 0, rows, gf_alloc(rows * stride, err), (ptrdiff_t)stride};
    return drain->strip.data != NULL;
}

void gf_drain_close(gf_drain *drain)
{
    gf_turnstile_destroy(&drain->turn);
    free(drain->strip.data);
}

bool gf_drain_band(gf_drain *drain, const gf_view *rows, gf_error *err)
{
    gf_view *strip = &drain->strip;
    if (!strip->data)
        return gf_writer_write(drain->writer, rows, err);
    if (!gf_turnstile_wait(&drain->turn, rows->top))
        return false;
    while (strip->top < rows->bottom) {
        gf_copy_rows(strip, rows);
        if (rows->bottom < strip->bottom)
            break;
        if (!gf_writer_write(drain->writer, strip, err))
            return false;
        strip->top = strip->bottom;
        strip->bottom =
            GF_MIN(strip->top + gf_writer_strip_rows(drain->writer), rows->shape.height);
    }
    gf_turnstile_advance(&drain->turn, rows->bottom);
    return true;
}

void gf_drain_cancel(gf_drain *drain)
{
    if (drain->writer)
        gf_writer_cancel(drain->writer);
    gf_turnstile_cancel(&drain->turn);
}
