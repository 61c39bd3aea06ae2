/* HEIF's container and coded headers, up to the files that libheif would be given for its tiles. */
#include "io/heif/compose.h"
#include "io/heif/heif.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_PIXELS = 1 << 24 };

/* What is composed from a tile must be read back as that tile. */
static void wrap(const gf_heif_container *c, const gf_heif_picture *p, const gf_heif_item *tile)
{
    gf_error err = {0};
    gf_buffer data = {0}, file = {0}, again = {0};
    if (gf_heif_load_item(c, tile, SIZE_MAX, &data, &err) && data.size > 0) {
        const gf_heif_parts parts = {
            p->codec, p->coding, .image = {gf_heif_config(c, tile), {data.data, data.size, false}}};
        gf_heif_container wrapped;
        gf_heif_check_tile(p, parts.image.config, parts.image.data, &err);
        require(
            gf_heif_compose(&parts, &file, &err) &&
                gf_heif_open(&wrapped, &(gf_span){.size = file.size, .data = file.data}, &err) &&
                gf_heif_load_item(&wrapped, wrapped.primary, SIZE_MAX, &again, &err) &&
                ((again.size == data.size && memcmp(again.data, data.data, data.size) == 0) ||
                 gf_fail(&err, "the tile changed")),
            &err);
        gf_heif_close(&wrapped);
    }
    gf_buffer_free(&data);
    gf_buffer_free(&file);
    gf_buffer_free(&again);
}

static void visit(const gf_heif_container *c, const gf_heif_item *item)
{
    gf_error err = {0};
    gf_heif_picture p;
    if (!gf_heif_find_picture(c, item, MAX_PIXELS, &p, &err))
        return;
    require((p.left >= 0 && p.top >= 0 && p.width > 0 && p.height > 0 &&
             p.left + p.width <= p.columns * p.tile_width &&
             p.top + p.height <= p.rows * p.tile_height) ||
                gf_fail(&err, "the picture is not within its tiles"),
            &err);
    const gf_heif_item *last = gf_heif_tile(c, &p, p.columns * p.rows - 1, &err);
    if (last)
        wrap(c, &p, last);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (decoder_for(data, size) != &gf_heif_decoder)
        return 0;
    gf_error err = {0};
    const gf_read_options options = {.max_pixels = MAX_PIXELS, .threads = 1, .header_only = true};
    gf_reader *reader = gf_reader_open_memory(data, size, &options, &err);
    require(reader || err.text[0] || gf_fail(&err, "refused without a message"), &err);
    if (reader)
        gf_reader_list_contents(reader, &(gf_contents){0}, &err);
    gf_reader_close(reader);

    gf_heif_container c;
    if (gf_heif_open(&c, &(gf_span){.size = size, .data = data}, &err))
        for (int i = 0; i < c.item_count; i++)
            visit(&c, &c.items[i]);
    gf_heif_close(&c);
    return 0;
}
