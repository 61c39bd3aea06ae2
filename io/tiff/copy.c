#include "io/tiff/copy.h"

#include <tiff.h>

#include "io/bytes.h"
#include "io/metadata.h"

static void put(const gf_tiff_copy *to, size_t at, int size, uint64_t value)
{
    gf_store_ordered(to->bytes->data + at, size, to->dialect.big_endian, value);
}

bool gf_tiff_is_link(const gf_tiff_entry *entry, int parent)
{
    if (parent == 0)
        return entry->id == TIFFTAG_EXIFIFD || entry->id == TIFFTAG_GPSIFD;
    return parent == TIFFTAG_EXIFIFD && entry->id == TIFFTAG_INTEROPERABILITYIFD;
}

uint64_t gf_tiff_link_of(const gf_tiff_structure *from, const gf_tiff_entry *entry)
{
    return gf_tiff_number_at(from, entry->offset, gf_tiff_part_size(entry->type));
}

static int by_id(const void *a, const void *b)
{
    const gf_tiff_entry *first = a, *second = b;
    return first->id != second->id
               ? first->id - second->id
               : (first->offset > second->offset) - (first->offset < second->offset);
}

int gf_tiff_list_entries(const gf_tiff_copy *copy, uint64_t directory, int parent,
                         gf_tiff_entry entries[GF_TIFF_MAX_ENTRIES])
{
    int found = 0, count = 0;
    for (int i = 0, all = gf_tiff_entry_count(&copy->from, directory); i < all; i++) {
        const gf_tiff_entry e = entries[found] = gf_tiff_entry_at(&copy->from, directory, i);
        found += e.size > 0 && (gf_tiff_is_link(&e, parent) || e.type < TIFF_IFD) &&
                 copy->wanted(&copy->from, &e, parent);
    }
    qsort(entries, found, sizeof *entries, by_id);
    for (int i = 0; i < found; i++)
        if (count == 0 || entries[i].id != entries[count - 1].id)
            entries[count++] = entries[i];
    return count;
}

/* Appends zeros that start at an even offset in the structure, and tells where in the buffer. */
static bool make_room(const gf_tiff_copy *to, size_t size, size_t *at, gf_error *err)
{
    gf_buffer *bytes = to->bytes;
    *at = bytes->size + (to->origin + bytes->size) % 2;
    if (*at + size > GF_METADATA_LIMIT)
        return gf_fail_metadata_limit(err);
    const size_t growth = *at + size - bytes->size;
    if (!gf_buffer_reserve(bytes, growth, err))
        return false;
    memset(bytes->data + bytes->size, 0, growth);
    bytes->size += growth;
    return true;
}

static bool copy_values(const gf_tiff_copy *to, const gf_tiff_entry *e, size_t field, gf_error *err)
{
    size_t at = field;
    if (e->size > (uint64_t)to->dialect.word) {
        if (!make_room(to, e->size, &at, err))
            return false;
        put(to, field, to->dialect.word, to->origin + at);
    }
    uint8_t *values = to->bytes->data + at;
    if (!gf_span_read(to->from.bytes, e->offset, values, e->size, err))
        return false;
    if (to->from.dialect.big_endian != to->dialect.big_endian)
        gf_reorder_samples(values, e->size, gf_tiff_part_size(e->type), !GF_HOST_IS_BIG);
    return true;
}

bool gf_tiff_copy_directory(const gf_tiff_copy *copy, uint64_t directory, int parent,
                            uint64_t *offset, gf_error *err)
{
    gf_tiff_entry entries[GF_TIFF_MAX_ENTRIES];
    const gf_tiff_dialect dialect = copy->dialect;
    const int count = gf_tiff_list_entries(copy, directory, parent, entries), word = dialect.word;
    size_t start;
    if (!make_room(copy, gf_tiff_entry_offset(dialect, count) + word, &start, err))
        return false;
    *offset = copy->origin + start;
    put(copy, start, gf_tiff_count_size(dialect), count);
    for (int i = 0; i < count; i++) {
        const gf_tiff_entry *e = &entries[i];
        const size_t at = start + gf_tiff_entry_offset(dialect, i), field = at + 4 + word;
        const bool link = gf_tiff_is_link(e, parent);
        put(copy, at, 2, e->id);
        put(copy, at + 2, 2, !link ? e->type : word == 8 ? TIFF_IFD8 : TIFF_LONG);
        put(copy, at + 4, word, link ? 1 : e->count);
        uint64_t child;
        if (link
                ? !gf_tiff_copy_directory(copy, gf_tiff_link_of(&copy->from, e), e->id, &child, err)
                : !copy_values(copy, e, field, err))
            return false;
        if (link)
            put(copy, field, word, child);
    }
    return true;
}

bool gf_tiff_copy_to_exif(const gf_span *bytes, uint64_t directory, gf_tiff_filter *wanted,
                          gf_buffer *exif, gf_error *err)
{
    const gf_tiff_structure from = gf_tiff_structure_of(bytes);
    const gf_tiff_copy copy = {from, wanted, exif, 0, {from.dialect.big_endian, 4}};
    gf_tiff_entry entries[GF_TIFF_MAX_ENTRIES];
    if (gf_tiff_list_entries(&copy, directory, 0, entries) == 0)
        return true;
    size_t header;
    uint64_t first;
    if (!make_room(&copy, 8, &header, err) ||
        !gf_tiff_copy_directory(&copy, directory, 0, &first, err))
        return false;
    put(&copy, header, 2, gf_tiff_number_at(&from, 0, 2));
    put(&copy, header + 2, 2, TIFF_VERSION_CLASSIC);
    put(&copy, header + 4, 4, first);
    return true;
}
