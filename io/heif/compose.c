#include "io/heif/compose.h"

#include "io/bytes.h"

/* The items, numbered from 1 in this order. */
enum { IMAGE, ALPHA, EXIF, XMP, ITEMS };

enum { MAX_DEPTH = 5, MAX_ASSOCIATIONS = 8, ESSENTIAL = 0x80, EXIF_OFFSET_BYTES = 4 };

typedef struct composer {
    const gf_heif_parts *parts;
    gf_buffer *file;
    gf_error *err;
    bool ok; /* after a failure nothing more is written */
    size_t open[MAX_DEPTH];
    int depth;

    gf_cursor items[ITEMS];
    int item_count;
    size_t offset_fields[ITEMS];
    uint8_t associations[ALPHA + 1][MAX_ASSOCIATIONS];
    int association_counts[ALPHA + 1], property_count;
} composer;

static void put(composer *c, const void *data, size_t size)
{
    c->ok = c->ok && gf_buffer_append(c->file, data, size, c->err);
}

static void put_number(composer *c, int bytes, uint32_t value)
{
    uint8_t field[4];
    gf_store_be(field, bytes, value);
    put(c, field, bytes);
}

static void put_string(composer *c, const char *text)
{
    put(c, text, strlen(text) + 1);
}

static void fill_in(composer *c, size_t field, size_t value)
{
    c->ok = c->ok && (value <= UINT32_MAX || gf_fail(c->err, "it is too large for AVIF"));
    if (c->ok)
        gf_store_be(c->file->data + field, 4, value);
}

static void begin(composer *c, const char *type)
{
    c->open[c->depth++] = c->file->size;
    put_number(c, 4, 0);
    put(c, type, 4);
}

static void begin_full(composer *c, const char *type, int version)
{
    begin(c, type);
    put_number(c, 4, version << 24);
}

static void end(composer *c)
{
    const size_t start = c->open[--c->depth];
    fill_in(c, start, c->file->size - start);
}

static void put_locations(composer *c)
{
    begin_full(c, "iloc", 0);
    put_number(c, 2, 0x4400); /* offsets and lengths have four bytes */
    put_number(c, 2, c->item_count);
    for (int i = 0; i < ITEMS; i++) {
        if (c->items[i].size == 0)
            continue;
        put_number(c, 2, i + 1);
        put_number(c, 4, 1); /* one extent, in this file */
        c->offset_fields[i] = c->file->size;
        put_number(c, 4, 0);
        put_number(c, 4, c->items[i].size + (i == EXIF ? EXIF_OFFSET_BYTES : 0));
    }
    end(c);
}

static void put_items(composer *c)
{
    const char *coded = c->parts->codec == GF_AV1 ? "av01" : "hvc1";
    begin_full(c, "iinf", 0);
    put_number(c, 2, c->item_count);
    for (int i = 0; i < ITEMS; i++) {
        if (c->items[i].size == 0)
            continue;
        begin_full(c, "infe", 2);
        put_number(c, 4, (i + 1) << 16);
        put_string(c, i == EXIF ? "Exif" : i == XMP ? "mime" : coded); /* and an empty name */
        if (i == XMP)
            put_string(c, "application/rdf+xml");
        end(c);
    }
    end(c);
}

static void put_references(composer *c)
{
    begin_full(c, "iref", 0);
    for (int i = ALPHA; i < ITEMS; i++) {
        if (c->items[i].size == 0)
            continue;
        begin(c, i == ALPHA ? "auxl" : "cdsc");
        put_number(c, 2, i + 1);
        put_number(c, 2, 1);
        put_number(c, 2, IMAGE + 1);
        end(c);
    }
    end(c);
}

static void end_property(composer *c, int item, bool essential)
{
    end(c);
    c->associations[item][c->association_counts[item]++] =
        ++c->property_count | (essential ? ESSENTIAL : 0);
}

static void put_coding(composer *c, int item, gf_cursor config)
{
    const gf_heif_coding *coding = &c->parts->coding;
    const int channels = item == ALPHA || coding->chroma == GF_HEIF_GRAY ? 1 : 3;
    begin(c, c->parts->codec == GF_AV1 ? "av1C" : "hvcC");
    put(c, config.data, config.size);
    end_property(c, item, true);
    begin_full(c, "ispe", 0);
    put_number(c, 4, coding->width);
    put_number(c, 4, coding->height);
    end_property(c, item, false);
    begin_full(c, "pixi", 0);
    put_number(c, 1, channels);
    put_number(c, channels, 0x010101 * coding->bits);
    end_property(c, item, false);
}

static void put_colour(composer *c)
{
    const gf_buffer *icc = &c->parts->metadata.icc;
    const gf_nclx *colour = &c->parts->coding.colour;
    if (icc->size) {
        begin(c, "colr");
        put(c, "prof", 4);
        put(c, icc->data, icc->size);
        end_property(c, IMAGE, false);
    }
    if (colour->present) {
        begin(c, "colr");
        put(c, "nclx", 4);
        put_number(c, 2, colour->primaries);
        put_number(c, 2, colour->transfer);
        put_number(c, 2, colour->matrix);
        put_number(c, 1, colour->full_range << 7);
        end_property(c, IMAGE, false);
    }
}

static void put_orientation(composer *c, int item)
{
    /* For each of EXIF's: quarter turns anticlockwise, and then the mirror's mode, or -1. */
    static const int8_t steps[9][2] = {{0, -1}, {0, -1}, {0, 1}, {2, -1}, {0, 0},
                                       {1, 0},  {3, -1}, {3, 0}, {1, -1}};
    const int8_t *step = steps[c->parts->metadata.orientation];
    if (step[0] > 0) {
        begin(c, "irot");
        put_number(c, 1, step[0]);
        end_property(c, item, true);
    }
    if (step[1] >= 0) {
        begin(c, "imir");
        put_number(c, 1, step[1]);
        end_property(c, item, true);
    }
}

static void put_properties(composer *c)
{
    const int images = c->items[ALPHA].size ? 2 : 1;
    begin(c, "iprp");
    begin(c, "ipco");
    put_coding(c, IMAGE, c->parts->image.config);
    put_colour(c);
    put_orientation(c, IMAGE);
    if (images > ALPHA) {
        put_coding(c, ALPHA, c->parts->alpha.config);
        begin_full(c, "auxC", 0);
        put_string(c, "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha");
        end_property(c, ALPHA, false);
        put_orientation(c, ALPHA);
    }
    end(c);
    begin_full(c, "ipma", 0);
    put_number(c, 4, images);
    for (int i = 0; i < images; i++) {
        put_number(c, 2, i + 1);
        put_number(c, 1, c->association_counts[i]);
        put(c, c->associations[i], c->association_counts[i]);
    }
    end(c);
    end(c);
}

static void put_meta(composer *c)
{
    begin_full(c, "meta", 0);
    begin_full(c, "hdlr", 0);
    put(c, (const char[21]){"\0\0\0\0pict"}, 21);
    end(c);
    begin_full(c, "pitm", 0);
    put_number(c, 2, IMAGE + 1);
    end(c);
    put_locations(c);
    put_items(c);
    if (c->item_count > 1)
        put_references(c);
    put_properties(c);
    end(c);
}

bool gf_heif_compose(const gf_heif_parts *parts, gf_buffer *file, gf_error *err)
{
    const gf_metadata *m = &parts->metadata;
    composer c = {parts, file, err, true,
                  .items = {parts->image.data,
                            parts->alpha.data,
                            {m->exif.data, m->exif.size, false},
                            {m->xmp.data, m->xmp.size, false}}};
    for (int i = 0; i < ITEMS; i++)
        c.item_count += c.items[i].size > 0;
    begin(&c, "ftyp");
    put(&c, parts->codec == GF_AV1 ? "avif\0\0\0\0avifmif1miaf" : "heic\0\0\0\0heicmif1miaf", 20);
    end(&c);
    put_meta(&c);
    begin(&c, "mdat");
    for (int i = ITEMS - 1; i >= 0; i--) { /* a viewer wants metadata and alpha first */
        if (c.items[i].size == 0)
            continue;
        fill_in(&c, c.offset_fields[i], file->size);
        put_number(&c, i == EXIF ? EXIF_OFFSET_BYTES : 0, 0);
        put(&c, c.items[i].data, c.items[i].size);
    }
    end(&c);
    return c.ok;
}
