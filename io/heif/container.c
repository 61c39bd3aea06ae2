#include "io/heif/container.h"

#include "io/metadata.h"

enum { FLAG_BYTES = 3, MAX_PROPERTIES = 0x7FFF, MAX_FILE_BOXES = 1 << 16 };

/* Of a full box, whose version and flags come first. */
static int take_version(gf_cursor *body, uint32_t *flags)
{
    const int version = (int)gf_take_number(body, 1);
    const uint32_t bits = gf_take_number(body, FLAG_BYTES);
    if (flags)
        *flags = bits;
    return version;
}

static gf_heif_list take_list(gf_cursor *from, int count_bytes, int width)
{
    return (gf_heif_list){gf_take_bytes(from, gf_take_number(from, count_bytes) * width), width};
}

static int by_id(const void *first, const void *second)
{
    const gf_heif_item *a = first, *b = second;
    return (a->id > b->id) - (a->id < b->id);
}

static gf_heif_item *find_item(const gf_heif_container *c, uint64_t id)
{
    return bsearch(&(gf_heif_item){.id = id}, c->items, c->item_count, sizeof *c->items, by_id);
}

static int count_boxes(gf_cursor boxes)
{
    int count = 0;
    for (gf_box box; gf_take_box(&boxes, &box);)
        count++;
    return count;
}

static gf_heif_item parse_item(gf_cursor infe)
{
    uint32_t flags;
    const int version = take_version(&infe, &flags);
    gf_heif_item item = {.id = gf_take_number(&infe, version < 3 ? 2 : 4), .hidden = flags & 1};
    item.encrypted = gf_take_number(&infe, 2) != 0;
    item.type = version < 2 ? (gf_fourcc){"mime"} : gf_take_fourcc(&infe);
    gf_take_string(&infe); /* its name */
    item.xmp = gf_fourcc_in(item.type, "mime") &&
               gf_cursor_is(gf_take_string(&infe), "application/rdf+xml") &&
               gf_take_string(&infe).size == 0; /* it is not compressed */
    return item;
}

static bool parse_items(gf_heif_container *c, gf_error *err)
{
    gf_cursor iinf = gf_find_box(c->boxes, "iinf");
    gf_take_number(&iinf, take_version(&iinf, NULL) == 0 ? 2 : 4);
    const int count = count_boxes(iinf);
    if (count > GF_HEIF_MAX_ITEMS)
        return gf_fail(err, "its %d items are over the limit of %d", count, GF_HEIF_MAX_ITEMS);
    if (!(c->items = gf_alloc_zero((count + 1) * sizeof *c->items, err)))
        return false;
    for (gf_box infe; gf_take_box(&iinf, &infe);)
        c->items[c->item_count++] = parse_item(infe.body);
    qsort(c->items, c->item_count, sizeof *c->items, by_id);
    return true;
}

static bool parse_locations(gf_heif_container *c, gf_error *err)
{
    gf_cursor iloc = gf_find_box(c->boxes, "iloc");
    const int version = take_version(&iloc, NULL), id_bytes = version < 2 ? 2 : 4;
    const int sizes = (int)gf_take_number(&iloc, 2), base_bytes = sizes >> 4 & 15;
    c->offset_bytes = sizes >> 12;
    c->length_bytes = sizes >> 8 & 15;
    c->index_bytes = version > 0 ? sizes & 15 : 0;
    const int extent_bytes = c->index_bytes + c->offset_bytes + c->length_bytes;
    for (uint64_t left = gf_take_number(&iloc, id_bytes); left > 0 && !iloc.overrun; left--) {
        gf_heif_item unknown, *item = find_item(c, gf_take_number(&iloc, id_bytes));
        item = item ? item : &unknown;
        item->method = version > 0 ? (int)gf_take_number(&iloc, 2) & 15 : 0;
        if (gf_take_number(&iloc, 2) != 0) /* in another file */
            item->method = -1;
        item->base = gf_take_number(&iloc, base_bytes);
        item->extents = take_list(&iloc, 2, extent_bytes).numbers;
    }
    return !iloc.overrun || gf_fail_heif(err, "its table of locations is cut short");
}

static void mark_sources(gf_heif_container *c, gf_heif_list list)
{
    while (list.numbers.size > 0) {
        gf_heif_item *source = find_item(c, gf_take_number(&list.numbers, list.width));
        if (source)
            source->source = true;
    }
}

static void parse_references(gf_heif_container *c)
{
    gf_cursor iref = gf_find_box(c->boxes, "iref");
    const int id_bytes = take_version(&iref, NULL) == 0 ? 2 : 4;
    for (gf_box box; gf_take_box(&iref, &box);) {
        gf_heif_item *item = find_item(c, gf_take_number(&box.body, id_bytes));
        const gf_heif_list others = take_list(&box.body, 2, id_bytes);
        if (!item)
            continue;
        item->premultiplied |= gf_fourcc_in(box.type, "prem");
        if (gf_fourcc_in(box.type, "dimg")) {
            mark_sources(c, item->sources = others);
        } else if (gf_fourcc_in(box.type, "thmb auxl cdsc")) {
            item->role = box.type;
            item->owners = others;
        }
    }
}

static void associate(gf_heif_container *c, gf_cursor ipma)
{
    uint32_t flags;
    const int id_bytes = take_version(&ipma, &flags) == 0 ? 2 : 4;
    for (uint64_t left = gf_take_number(&ipma, 4); left > 0 && !ipma.overrun; left--) {
        gf_heif_item *item = find_item(c, gf_take_number(&ipma, id_bytes));
        const gf_heif_list properties = take_list(&ipma, 1, flags & 1 ? 2 : 1);
        if (item)
            item->properties = properties;
    }
}

static bool parse_properties(gf_heif_container *c, gf_error *err)
{
    gf_cursor iprp = gf_find_box(c->boxes, "iprp"), ipco = gf_find_box(iprp, "ipco");
    const int listed = count_boxes(ipco), count = GF_MIN(listed, MAX_PROPERTIES);
    if (!(c->properties = gf_alloc_zero((count + 1) * sizeof *c->properties, err)))
        return false;
    while (c->property_count < count)
        gf_take_box(&ipco, &c->properties[c->property_count++]);
    for (gf_box box; gf_take_box(&iprp, &box);)
        if (gf_fourcc_in(box.type, "ipma"))
            associate(c, box.body);
    return true;
}

static bool load_body(const gf_span *file, const gf_file_box *box, gf_buffer *to, gf_error *err)
{
    if (box->end > file->size)
        return gf_fail_cut_off(err);
    return box->end - box->body <= GF_METADATA_LIMIT
               ? gf_span_load(file, box->body, box->end - box->body, to, err)
               : gf_fail_metadata_limit(err);
}

/* The samples of the first track. */
static bool count_sequence(gf_heif_container *c, const gf_file_box *moov, gf_error *err)
{
    static const char *const path[] = {"trak", "mdia", "minf", "stbl", "stsz"};
    gf_buffer body = {0};
    const bool ok = load_body(&c->file, moov, &body, err);
    gf_cursor box = {body.data, body.size, false};
    for (int i = 0; i < GF_COUNT(path); i++)
        box = gf_find_box(box, path[i]);
    gf_take_bytes(&box, 8);
    const uint64_t samples = gf_take_number(&box, 4);
    c->sequence_frames = (int)GF_MIN(samples, INT32_MAX);
    gf_buffer_free(&body);
    return ok;
}

static bool find_meta(gf_heif_container *c, gf_error *err)
{
    gf_file_box box = {0};
    uint64_t end = 0;
    for (int i = 0; i < MAX_FILE_BOXES; i++, end = box.end) {
        if (!gf_read_file_box(&c->file, end, &box, err))
            return false;
        if (box.end == 0)
            break;
        if (gf_fourcc_in(box.type, "meta") && !c->meta.size &&
            !load_body(&c->file, &box, &c->meta, err))
            return false;
        if (gf_fourcc_in(box.type, "moov") && !count_sequence(c, &box, err))
            return false;
    }
    if (c->meta.size > 0)
        return true;
    if (c->sequence_frames > 0)
        return gf_fail(err, "HEIF sequences without a still image cannot be read");
    return gf_span_holds(&c->file, end, 16) ? gf_fail_heif(err, "it has no table of images")
                                            : gf_fail_cut_off(err);
}

bool gf_heif_open(gf_heif_container *c, const gf_span *file, gf_error *err)
{
    *c = (gf_heif_container){.file = *file};
    if (!find_meta(c, err))
        return false;
    c->boxes = (gf_cursor){c->meta.data, c->meta.size, false};
    take_version(&c->boxes, NULL);
    c->idat = gf_find_box(c->boxes, "idat");
    if (!parse_items(c, err) || !parse_locations(c, err) || !parse_properties(c, err))
        return false;
    parse_references(c);
    gf_cursor pitm = gf_find_box(c->boxes, "pitm");
    c->primary = find_item(c, gf_take_number(&pitm, take_version(&pitm, NULL) == 0 ? 2 : 4));
    return c->primary || gf_fail_heif(err, "it has no primary image");
}

void gf_heif_close(gf_heif_container *c)
{
    gf_buffer_free(&c->meta);
    free(c->items);
    free(c->properties);
}

const gf_heif_item *gf_heif_listed(const gf_heif_container *c, gf_heif_list list, int index)
{
    gf_take_bytes(&list.numbers, (uint64_t)index * list.width);
    return list.numbers.size > 0 ? find_item(c, gf_take_number(&list.numbers, list.width)) : NULL;
}

bool gf_heif_belongs_to(const gf_heif_item *item, const char *role, const gf_heif_item *owner)
{
    gf_cursor ids = item->owners.numbers;
    while (gf_fourcc_in(item->role, role) && ids.size > 0)
        if (gf_take_number(&ids, item->owners.width) == owner->id)
            return true;
    return false;
}

const gf_box *gf_heif_next_property(const gf_heif_container *c, gf_heif_list *list, bool *essential)
{
    while (list->numbers.size > 0) {
        const int number = (int)gf_take_number(&list->numbers, list->width);
        const int top_bit = 1 << (8 * list->width - 1), index = number & ~top_bit;
        if (essential)
            *essential = number & top_bit;
        if (index >= 1 && index <= c->property_count)
            return &c->properties[index - 1];
    }
    return NULL;
}

gf_cursor gf_heif_property(const gf_heif_container *c, const gf_heif_item *item, const char *type)
{
    gf_heif_list list = item->properties;
    for (const gf_box *box; (box = gf_heif_next_property(c, &list, NULL));)
        if (gf_fourcc_in(box->type, type))
            return box->body;
    return (gf_cursor){0};
}

typedef struct extent {
    uint64_t offset, size;
} extent;

static gf_span home_of(const gf_heif_container *c, const gf_heif_item *item)
{
    return item->method == 0 ? c->file : (gf_span){.size = c->idat.size, .data = c->idat.data};
}

static extent take_extent(const gf_heif_container *c, const gf_heif_item *item, gf_cursor *extents)
{
    gf_take_number(extents, c->index_bytes);
    extent e = {.offset = item->base + gf_take_number(extents, c->offset_bytes)};
    e.size = gf_take_number(extents, c->length_bytes);
    e.size = e.size ? e.size : home_of(c, item).size - e.offset;
    return e;
}

bool gf_heif_item_size(const gf_heif_container *c, const gf_heif_item *item, uint64_t *size,
                       gf_error *err)
{
    const gf_span home = home_of(c, item);
    if (item->encrypted || item->method < 0 || item->method > 1)
        return gf_fail(err, "HEIF items that are encrypted or stored elsewhere cannot be read");
    *size = 0;
    for (gf_cursor extents = item->extents; extents.size > 0;) {
        const extent e = take_extent(c, item, &extents);
        if (!gf_span_holds(&home, e.offset, e.size) || (*size += e.size) > home.size)
            return gf_fail_cut_off(err);
    }
    return true;
}

bool gf_heif_load_item(const gf_heif_container *c, const gf_heif_item *item, size_t most,
                       gf_buffer *to, gf_error *err)
{
    const gf_span home = home_of(c, item);
    uint64_t left;
    if (!gf_heif_item_size(c, item, &left, err) ||
        !gf_buffer_reserve(to, left = GF_MIN(left, most), err))
        return false;
    for (gf_cursor extents = item->extents; left > 0;) {
        const extent e = take_extent(c, item, &extents);
        const size_t size = GF_MIN(e.size, left);
        if (!gf_span_read(&home, e.offset, to->data + to->size, size, err))
            return false;
        to->size += size;
        left -= size;
    }
    return true;
}
