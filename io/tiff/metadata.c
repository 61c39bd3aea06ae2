#include "io/tiff/metadata.h"

#include "io/bytes.h"
#include "io/metadata.h"
#include "io/tiff/directory.h"

typedef struct target {
    gf_buffer *bytes;
    uint64_t origin; /* the offset in the structure of the buffer's first byte */
    gf_tiff_dialect dialect;
} target;

static const int text_tags[] = {
    TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,   TIFFTAG_MODEL,
    TIFFTAG_SOFTWARE,     TIFFTAG_DATETIME,         TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT,
};

static void put(const target *to, size_t at, int size, uint64_t value)
{
    gf_store_ordered(to->bytes->data + at, size, to->dialect.big_endian, value);
}

static bool is_link(int id)
{
    return id == TIFFTAG_EXIFIFD || id == TIFFTAG_GPSIFD;
}

static uint64_t link_of(const gf_tiff_structure *from, const gf_tiff_entry *e)
{
    return gf_tiff_number_at(from, e->offset, gf_tiff_part_size(e->type));
}

/* ImageJ, OME and tifffile keep the shape of a stack here, which would mislead in a result. */
static bool describes_stack(const gf_tiff_structure *from, const gf_tiff_entry *e)
{
    char start[8] = "";
    gf_error ignored;
    gf_span_read(from->bytes, e->offset, start, GF_MIN(e->size, sizeof start - 1), &ignored);
    return e->id == TIFFTAG_IMAGEDESCRIPTION &&
           (start[0] == '{' || start[0] == '<' || strcmp(start, "ImageJ=") == 0);
}

/* Level 0 is an image's directory, and level 1 the EXIF and GPS ones that it links to. */
static bool is_wanted(const gf_tiff_structure *from, const gf_tiff_entry *e, int level)
{
    if (e->size == 0)
        return false;
    if (is_link(e->id))
        return level == 0;
    if (level > 0) /* the interoperability directory is only for JPEG */
        return e->type < TIFF_IFD && e->id != TIFFTAG_INTEROPERABILITYIFD;
    for (int i = 0; i < GF_COUNT(text_tags); i++)
        if (e->id == text_tags[i])
            return e->type == TIFF_ASCII && !describes_stack(from, e);
    return false;
}

static int by_id(const void *a, const void *b)
{
    const gf_tiff_entry *first = a, *second = b;
    return first->id != second->id
               ? first->id - second->id
               : (first->offset > second->offset) - (first->offset < second->offset);
}

/* The wanted entries, in order and each once. Returns how many. */
static int list_entries(const gf_tiff_structure *from, uint64_t directory, int level,
                        gf_tiff_entry *entries)
{
    int found = 0, count = 0;
    for (int i = 0, all = gf_tiff_entry_count(from, directory); i < all; i++) {
        entries[found] = gf_tiff_entry_at(from, directory, i);
        found += is_wanted(from, &entries[found], level);
    }
    qsort(entries, found, sizeof *entries, by_id);
    for (int i = 0; i < found; i++)
        if (count == 0 || entries[i].id != entries[count - 1].id)
            entries[count++] = entries[i];
    return count;
}

/* Appends zeros that start at an even offset in the structure, and tells where in the buffer. */
static bool make_room(const target *to, size_t size, size_t *at, gf_error *err)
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

static bool copy_values(const gf_tiff_structure *from, const gf_tiff_entry *e, const target *to,
                        size_t field, gf_error *err)
{
    size_t at = field;
    if (e->size > (uint64_t)to->dialect.word) {
        if (!make_room(to, e->size, &at, err))
            return false;
        put(to, field, to->dialect.word, to->origin + at);
    }
    uint8_t *values = to->bytes->data + at;
    if (!gf_span_read(from->bytes, e->offset, values, e->size, err))
        return false;
    if (from->dialect.big_endian != to->dialect.big_endian)
        gf_reorder_samples(values, e->size, gf_tiff_part_size(e->type), !GF_HOST_IS_BIG);
    return true;
}

/* Appends a directory and all that it leads to, and tells its offset. */
static bool copy_directory(const gf_tiff_structure *from, uint64_t directory, int level,
                           const target *to, uint64_t *offset, gf_error *err)
{
    gf_tiff_entry entries[GF_TIFF_MAX_ENTRIES];
    const int count = list_entries(from, directory, level, entries), word = to->dialect.word;
    size_t start;
    if (!make_room(to, gf_tiff_entry_offset(to->dialect, count) + word, &start, err))
        return false;
    *offset = to->origin + start;
    put(to, start, gf_tiff_count_size(to->dialect), count);
    for (int i = 0; i < count; i++) {
        const gf_tiff_entry *e = &entries[i];
        const size_t at = start + gf_tiff_entry_offset(to->dialect, i), field = at + 4 + word;
        const bool link = is_link(e->id);
        put(to, at, 2, e->id);
        put(to, at + 2, 2, !link ? e->type : word == 8 ? TIFF_IFD8 : TIFF_LONG);
        put(to, at + 4, word, link ? 1 : e->count);
        uint64_t child;
        if (link ? !copy_directory(from, link_of(from, e), level + 1, to, &child, err)
                 : !copy_values(from, e, to, field, err))
            return false;
        if (link)
            put(to, field, word, child);
    }
    return true;
}

bool gf_tiff_extract_metadata(const gf_span *file, uint64_t directory, gf_metadata *metadata,
                              gf_error *err)
{
    gf_buffer *exif = &metadata->exif;
    const gf_tiff_structure from = gf_tiff_structure_of(file);
    const target to = {exif, 0, {from.dialect.big_endian, 4}};
    gf_tiff_entry entries[GF_TIFF_MAX_ENTRIES];
    if (list_entries(&from, directory, 0, entries) == 0)
        return true;
    size_t header;
    uint64_t first;
    if (!make_room(&to, 8, &header, err) || !copy_directory(&from, directory, 0, &to, &first, err))
        return false;
    put(&to, header, 2, gf_tiff_number_at(&from, 0, 2));
    put(&to, header + 2, 2, TIFF_VERSION_CLASSIC);
    put(&to, header + 4, 4, first);
    return true;
}

static bool insert_entry(gf_tiff *tiff, const gf_tiff_structure *from, const gf_tiff_entry *e,
                         const target *to, gf_error *err)
{
    if (is_link(e->id)) {
        uint64_t offset;
        return copy_directory(from, link_of(from, e), 1, to, &offset, err) &&
               gf_tiff_check(tiff, tiff->lib->TIFFSetField(tiff->file, e->id, offset), err);
    }
    gf_buffer text = {0};
    const bool ok = gf_span_load(from->bytes, e->offset, e->size, &text, err) &&
                    gf_buffer_append(&text, "", 1, err) &&
                    gf_tiff_check(tiff, tiff->lib->TIFFSetField(tiff->file, e->id, text.data), err);
    gf_buffer_free(&text);
    return ok;
}

bool gf_tiff_insert_metadata(gf_tiff *tiff, bool bigtiff, const gf_metadata *metadata,
                             gf_error *err)
{
    const gf_buffer *exif = &metadata->exif;
    if (!exif->size)
        return true;
    const gf_span block = {.size = exif->size, .data = exif->data};
    const gf_tiff_structure from = gf_tiff_structure_of(&block);
    const gf_tiff_sink *sink = &tiff->sink;
    const target to = {
        sink->kept, sink->kept_from - sink->kept_at, {GF_HOST_IS_BIG, bigtiff ? 8 : 4}};
    gf_tiff_entry entries[GF_TIFF_MAX_ENTRIES];
    const int count = list_entries(&from, gf_tiff_first_directory(&from), 0, entries);
    for (int i = 0; i < count; i++)
        if (!insert_entry(tiff, &from, &entries[i], &to, err))
            return false;
    return true;
}
