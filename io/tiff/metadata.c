#include "io/tiff/metadata.h"

#include "io/bytes.h"
#include "io/metadata/iptc.h"

static const int text_tags[] = {
    TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,     TIFFTAG_MODEL,
    TIFFTAG_PAGENAME,     TIFFTAG_SOFTWARE,         TIFFTAG_DATETIME, TIFFTAG_ARTIST,
    TIFFTAG_HOSTCOMPUTER, TIFFTAG_COPYRIGHT,
};

enum { WHITE_POINT_VALUES = 2, PRIMARIES_VALUES = 6 };

/* ImageJ, OME and tifffile keep the shape of a stack here, which would mislead in a result. */
static bool describes_stack(const gf_tiff_structure *from, const gf_tiff_entry *e)
{
    char start[8] = "";
    gf_error ignored;
    gf_span_read(from->bytes, e->offset, start, GF_MIN(e->size, sizeof start - 1), &ignored);
    return e->id == TIFFTAG_IMAGEDESCRIPTION &&
           (start[0] == '{' || start[0] == '<' || strcmp(start, "ImageJ=") == 0);
}

bool gf_tiff_is_exif(const gf_tiff_structure *from, const gf_tiff_entry *e, int parent)
{
    if (parent != 0) /* the interoperability directory is only for JPEG */
        return e->type < TIFF_IFD && e->id != TIFFTAG_INTEROPERABILITYIFD;
    for (int i = 0; i < GF_COUNT(text_tags); i++)
        if (e->id == text_tags[i])
            return e->type == TIFF_ASCII && !describes_stack(from, e);
    if (e->id == TIFFTAG_WHITEPOINT || e->id == TIFFTAG_PRIMARYCHROMATICITIES)
        return e->type == TIFF_RATIONAL &&
               e->count == (e->id == TIFFTAG_WHITEPOINT ? WHITE_POINT_VALUES : PRIMARIES_VALUES);
    return gf_tiff_is_link(e, parent);
}

static bool extract_iptc(const gf_span *file, uint64_t directory, int id, gf_metadata *metadata,
                         gf_error *err)
{
    const gf_tiff_structure from = gf_tiff_structure_of(file);
    const gf_tiff_entry e = gf_tiff_find_entry(&from, directory, id);
    if (e.size > GF_METADATA_LIMIT)
        return gf_fail_metadata_limit(err);
    gf_buffer block = {0};
    const bool ok = e.size == 0 || (gf_span_load(file, e.offset, e.size, &block, err) &&
                                    gf_iptc_add(metadata, block.data, block.size, err));
    gf_buffer_free(&block);
    return ok;
}

bool gf_tiff_extract_metadata(const gf_span *file, uint64_t directory, gf_metadata *metadata,
                              gf_error *err)
{
    return gf_tiff_copy_to_exif(file, directory, gf_tiff_is_exif, &metadata->exif, err) &&
           extract_iptc(file, directory, TIFFTAG_PHOTOSHOP, metadata, err) &&
           extract_iptc(file, directory, TIFFTAG_RICHTIFFIPTC, metadata, err);
}

#define SET(tiff, ...)                                                                             \
    gf_tiff_check(tiff, (tiff)->lib->TIFFSetField((tiff)->file, __VA_ARGS__), err)

static bool insert_fractions(gf_tiff *tiff, const gf_tiff_structure *from, const gf_tiff_entry *e,
                             gf_error *err)
{
    float values[PRIMARIES_VALUES];
    for (uint64_t i = 0, at = e->offset; i < e->count; i++, at += 8)
        values[i] = (float)gf_tiff_number_at(from, at, 4) /
                    (float)GF_MAX(gf_tiff_number_at(from, at + 4, 4), 1);
    return SET(tiff, e->id, values);
}

static bool insert_entry(gf_tiff *tiff, const gf_tiff_copy *copy, const gf_tiff_entry *e,
                         gf_error *err)
{
    uint64_t offset;
    if (gf_tiff_is_link(e, 0))
        return gf_tiff_copy_directory(copy, gf_tiff_link_of(&copy->from, e), e->id, &offset, err) &&
               SET(tiff, e->id, offset);
    if (e->type == TIFF_RATIONAL)
        return insert_fractions(tiff, &copy->from, e, err);
    gf_buffer text = {0};
    const bool ok = gf_span_load(copy->from.bytes, e->offset, e->size, &text, err) &&
                    gf_buffer_append(&text, "", 1, err) && SET(tiff, e->id, text.data);
    gf_buffer_free(&text);
    return ok;
}

static bool insert_exif(gf_tiff *tiff, bool bigtiff, const gf_buffer *exif, gf_error *err)
{
    const gf_span block = {.size = exif->size, .data = exif->data};
    const gf_tiff_sink *sink = &tiff->sink;
    const gf_tiff_copy copy = {gf_tiff_structure_of(&block),
                               gf_tiff_is_exif,
                               sink->kept,
                               sink->kept_from - sink->kept_at,
                               {GF_HOST_IS_BIG, bigtiff ? 8 : 4}};
    gf_tiff_entry entries[GF_TIFF_MAX_ENTRIES];
    const int count = gf_tiff_list_entries(&copy, gf_tiff_first_directory(&copy.from), 0, entries);
    for (int i = 0; i < count; i++)
        if (!insert_entry(tiff, &copy, &entries[i], err))
            return false;
    return true;
}

/* The record has a tag of its own, and the resources are stored only if they are more than that. */
static bool insert_iptc(gf_tiff *tiff, const gf_buffer *resources, gf_error *err)
{
    gf_resource record = {0};
    while (gf_next_resource(resources, &record) && record.id != GF_IPTC_RESOURCE)
        continue;
    const bool found = record.id == GF_IPTC_RESOURCE && record.size > 0;
    if (found && !SET(tiff, TIFFTAG_RICHTIFFIPTC, (uint32_t)record.size, record.data))
        return false;
    return (found && record.next - record.start == resources->size) ||
           SET(tiff, TIFFTAG_PHOTOSHOP, (uint32_t)resources->size, resources->data);
}

bool gf_tiff_insert_metadata(gf_tiff *tiff, bool bigtiff, const gf_metadata *metadata,
                             gf_error *err)
{
    return (!metadata->exif.size || insert_exif(tiff, bigtiff, &metadata->exif, err)) &&
           (!metadata->iptc.size || insert_iptc(tiff, &metadata->iptc, err));
}
