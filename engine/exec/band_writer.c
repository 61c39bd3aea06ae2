#include "engine/exec/band_writer.h"

#include "core/memory.h"

bool gf_band_writer_open(gf_band_writer *writer, const gf_bands *bands, gf_error *err)
{
    *writer = (gf_band_writer){.writer = bands->pass->sink.writer};
    gf_gate_init(&writer->turn);
    if (!writer->writer)
        return true;
    const gf_shape shape = gf_level_shape(bands->pass, bands->pass->count);
    const int rows = GF_MIN(gf_writer_strip_rows(writer->writer), shape.height);
    if (bands->rows >= rows)
        return true;
    const size_t stride = gf_stride(shape);
    writer->strip = (gf_view){shape, 0, rows, gf_alloc(rows * stride, err), (ptrdiff_t)stride};
    return writer->strip.data != NULL;
}

void gf_band_writer_close(gf_band_writer *writer)
{
    gf_gate_destroy(&writer->turn);
    free(writer->strip.data);
}

bool gf_band_writer_write(gf_band_writer *writer, const gf_view *rows, gf_error *err)
{
    gf_view *strip = &writer->strip;
    if (!strip->data)
        return gf_writer_write(writer->writer, rows, err);
    if (!gf_gate_wait(&writer->turn, rows->top))
        return false;
    while (strip->top < rows->bottom) {
        gf_copy_rows(strip, rows);
        if (rows->bottom < strip->bottom)
            break;
        if (!gf_writer_write(writer->writer, strip, err))
            return false;
        strip->top = strip->bottom;
        strip->bottom =
            GF_MIN(strip->top + gf_writer_strip_rows(writer->writer), rows->shape.height);
    }
    gf_gate_advance(&writer->turn, rows->bottom);
    return true;
}

void gf_band_writer_cancel(gf_band_writer *writer)
{
    if (writer->writer)
        gf_writer_cancel(writer->writer);
    gf_gate_cancel(&writer->turn);
}
