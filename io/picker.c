/* Picks channels from the rows of another reader, for formats whose decoders deliver them all. */
#include "core/pixel.h"
#include "io/decoder.h"

static bool pick(gf_reader *reader, gf_error *err)
{
    const gf_shape shape = reader->source->info.shape;
    gf_bands *bands = &reader->bands;
    gf_bands_free(bands);
    bands->count = gf_channels(shape.layout);
    if (!gf_bands_set_letters(bands, gf_layout_letters(shape.layout), err) ||
        !gf_reader_pick_bands(reader, gf_colors(shape.layout), err))
        return false;
    reader->info.shape = shape;
    reader->info.shape.layout = gf_bands_layout(bands);
    return true;
}

/* The source's info moves here, with what it owns. */
static bool picker_open(gf_reader *reader, gf_error *err)
{
    gf_reader *source = reader->source;
    reader->info = source->info;
    source->info.name = NULL;
    source->info.metadata = (gf_metadata){0};
    source->info.ink_profile = (gf_buffer){0};
    reader->format = source->format;
    reader->file = source->file;
    reader->concurrent = true;
    reader->continues = source->continues;
    return pick(reader, err);
}

GF_INLINE void copy_channel(const gf_view *to, int to_channel, const gf_view *from,
                            int from_channel, gf_depth depth)
{
    const int to_step = gf_channels(to->shape.layout), from_step = gf_channels(from->shape.layout);
    for (int y = to->top; y < to->bottom; y++)
        for (int x = 0; x < to->shape.width; x++)
            gf_store(gf_row(to, y), x * to_step + to_channel, depth,
                     gf_load(gf_row(from, y), x * from_step + from_channel, depth));
}

static bool picker_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    const gf_shape shape = reader->source->info.shape;
    gf_view whole = {shape, band->top, band->bottom, NULL, gf_stride(shape)};
    gf_buffer storage = gf_buffer_pool_take(&reader->scratch);
    bool ok = gf_buffer_reserve(&storage, whole.stride * (band->bottom - band->top), err);
    whole.data = storage.data;
    ok = ok && gf_reader_read(reader->source, &whole, err);
    for (int c = 0; ok && c < reader->bands.delivered_count; c++) {
        const int wanted = reader->bands.delivered[c];
        const int stored = gf_is_bgr(shape.layout) && wanted < 3 ? 2 - wanted : wanted;
        GF_WITH_DEPTH(shape.depth, copy_channel, band, c, &whole, stored);
    }
    gf_buffer_pool_give(&reader->scratch, storage);
    return ok;
}

static bool picker_next(gf_reader *reader, bool *found, gf_error *err)
{
    return gf_reader_next(reader->source, found, err) && (!*found || pick(reader, err));
}

const gf_decoder gf_picker = {.open = picker_open, .read = picker_read, .next = picker_next};
