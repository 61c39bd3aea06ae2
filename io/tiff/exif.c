#include "io/tiff/exif.h"

#include "io/bytes.h"
#include "io/metadata.h"

enum { MAX_ENTRIES = 512, CLASSIC = 42, BIGTIFF = 43 };

/* How a structure stores numbers. A word, which holds an offset, has 4 bytes or in BigTIFF 8. */
typedef struct dialect {
    bool big_endian;
    int word;
} dialect;

typedef struct source {
    const gf_span *bytes;
    dialect dialect;
} source;

typedef struct target {
    gf_buffer *bytes;
    uint64_t origin; /* the offset in the structure of the buffer's first byte */
    dialect dialect;
} target;

typedef struct entry {
    int id, type;
    uint64_t count, size, offset; /* of its values, wherever they are */
} entry;

static const int text_tags[] = {
    TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,   TIFFTAG_MODEL,
    TIFFTAG_SOFTWARE,     TIFFTAG_DATETIME,         TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT,
};

/* Zero beyond the end. */
static uint64_t get(const source *from, uint64_t offset, int size)
{
    uint8_t bytes[8];
    gf_error ignored;
    if (!gf_span_read(from->bytes, offset, bytes, size, &ignored))
        return 0;
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[from->dialect.big_endian ? i : size - 1 - i];
    return value;
}

static void put(const target *to, size_t at, int size, uint64_t value)
{
    for (int i = 0; i < size; i++, value >>= 8)
        to->bytes->data[at + (to->dialect.big_endian ? size - 1 - i : i)] = (uint8_t)value;
}

static source source_of(const gf_span *bytes)
{
    source from = {bytes, {0}};
    from.dialect.big_endian = get(&from, 0, 1) == 'M';
    from.dialect.word = get(&from, 2, 2) == BIGTIFF ? 8 : 4;
    return from;
}

/* A directory is a count, that many entries, and a word that leads to the next directory. */
static int count_size(dialect d)
{
    return d.word == 8 ? 8 : 2;
}

static size_t entry_offset(dialect d, int index)
{
    return count_size(d) + (size_t)index * (4 + 2 * d.word);
}

static int entry_count(const source *from, uint64_t directory)
{
    const uint64_t count = directory ? get(from, directory, count_size(from->dialect)) : 0;
    return (int)GF_MIN(count, MAX_ENTRIES);
}

/* The bytes that change places between byte orders. A fraction has two such parts. */
static int part_size(int type)
{
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 4, 1, 1, 2, 4, 4, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < GF_COUNT(sizes) ? sizes[type] : 0;
}

/* Its size is 0 if it makes no sense. */
static entry entry_at(const source *from, uint64_t directory, int index)
{
    const int word = from->dialect.word;
    const uint64_t at = directory + entry_offset(from->dialect, index), field = at + 4 + word;
    entry e = {(int)get(from, at, 2), (int)get(from, at + 2, 2), get(from, at + 4, word), 0, 0};
    const int parts = e.type == TIFF_RATIONAL || e.type == TIFF_SRATIONAL ? 2 : 1;
    const uint64_t size = e.count <= GF_METADATA_LIMIT ? e.count * parts * part_size(e.type) : 0;
    e.offset = size <= (uint64_t)word ? field : get(from, field, word);
    e.size = gf_span_holds(from->bytes, e.offset, size) ? size : 0;
    return e;
}

static bool is_link(int id)
{
    return id == TIFFTAG_EXIFIFD || id == TIFFTAG_GPSIFD;
}

static uint64_t link_of(const source *from, const entry *e)
{
    return get(from, e->offset, part_size(e->type));
}

/* ImageJ, OME and tifffile keep the shape of a stack here, which would mislead in a result. */
static bool describes_stack(const source *from, const entry *e)
{
    char start[8] = "";
    gf_error ignored;
    gf_span_read(from->bytes, e->offset, start, GF_MIN(e->size, sizeof start - 1), &ignored);
    return e->id == TIFFTAG_IMAGEDESCRIPTION &&
           (start[0] == '{' || start[0] == '<' || strcmp(start, "ImageJ=") == 0);
}

/* Level 0 is an image's directory, and level 1 the EXIF and GPS ones that it links to. */
static bool is_wanted(const source *from, const entry *e, int level)
{
    if (e->size == 0)
        return false;
    if (is_link(e->id))
        return level == 0;
    if (level > 0)
        return e->type < TIFF_IFD && e->id != TIFFTAG_INTEROPERABILITYIFD; /* only for JPEG */
    for (int i = 0; i < GF_COUNT(text_tags); i++)
        if (e->id == text_tags[i])
            return e->type == TIFF_ASCII && !describes_stack(from, e);
    return false;
}

static int by_id(const void *a, const void *b)
{
    const entry *first = a, *second = b;
    return first->id != second->id
               ? first->id - second->id
               : (first->offset > second->offset) - (first->offset < second->offset);
}

/* The wanted entries, in order and each once. Returns how many. */
static int list_entries(const source *from, uint64_t directory, int level, entry *entries)
{
    int found = 0, count = 0;
    for (int i = 0, all = entry_count(from, directory); i < all; i++) {
        entries[found] = entry_at(from, directory, i);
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
        return gf_fail(err, "the EXIF tags are over the limit of %d MiB", GF_METADATA_LIMIT >> 20);
    const size_t growth = *at + size - bytes->size;
    if (!gf_buffer_reserve(bytes, growth, err))
        return false;
    memset(bytes->data + bytes->size, 0, growth);
    bytes->size += growth;
    return true;
}

static bool copy_values(const source *from, const entry *e, const target *to, size_t field,
                        gf_error *err)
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
        gf_reorder_samples(values, e->size, part_size(e->type), !GF_HOST_IS_BIG);
    return true;
}

/* Appends a directory and all that it leads to, and tells its offset. */
static bool copy_directory(const source *from, uint64_t directory, int level, const target *to,
                           uint64_t *offset, gf_error *err)
{
    entry entries[MAX_ENTRIES];
    const int count = list_entries(from, directory, level, entries), word = to->dialect.word;
    size_t start;
    if (!make_room(to, entry_offset(to->dialect, count) + word, &start, err))
        return false;
    *offset = to->origin + start;
    put(to, start, count_size(to->dialect), count);
    for (int i = 0; i < count; i++) {
        const entry *e = &entries[i];
        const size_t at = start + entry_offset(to->dialect, i), field = at + 4 + word;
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

bool gf_tiff_extract_exif(const gf_span *file, uint64_t directory, gf_buffer *exif, gf_error *err)
{
    const source from = source_of(file);
    const target to = {exif, 0, {from.dialect.big_endian, 4}};
    entry entries[MAX_ENTRIES];
    if (list_entries(&from, directory, 0, entries) == 0)
        return true;
    size_t header;
    uint64_t first;
    if (!make_room(&to, 8, &header, err) || !copy_directory(&from, directory, 0, &to, &first, err))
        return false;
    put(&to, header, 2, get(&from, 0, 2));
    put(&to, header + 2, 2, CLASSIC);
    put(&to, header + 4, 4, first);
    return true;
}

static bool insert_entry(gf_tiff *tiff, const source *from, const entry *e, const target *to,
                         gf_error *err)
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

bool gf_tiff_insert_exif(gf_tiff *tiff, bool bigtiff, const gf_buffer *exif, gf_error *err)
{
    const gf_span block = {.size = exif->size, .data = exif->data};
    const source from = source_of(&block);
    const gf_tiff_sink *sink = &tiff->sink;
    const target to = {
        sink->kept, sink->kept_from - sink->kept_at, {GF_HOST_IS_BIG, bigtiff ? 8 : 4}};
    entry entries[MAX_ENTRIES];
    const int count = list_entries(&from, get(&from, 4, 4), 0, entries);
    for (int i = 0; i < count; i++)
        if (!insert_entry(tiff, &from, &entries[i], &to, err))
            return false;
    return true;
}

bool gf_tiff_has_tag(const gf_span *file, uint64_t directory, int id)
{
    const source from = source_of(file);
    for (int i = 0, count = entry_count(&from, directory); i < count; i++)
        if (get(&from, directory + entry_offset(from.dialect, i), 2) == (uint64_t)id)
            return true;
    return false;
}
