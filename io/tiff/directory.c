#include "io/tiff/directory.h"

#include <tiff.h>

#include "io/bytes.h"
#include "io/metadata.h"

uint64_t gf_tiff_number_at(const gf_tiff_structure *from, uint64_t offset, int size)
{
    return gf_span_number(from->bytes, offset, size, from->dialect.big_endian);
}

gf_tiff_structure gf_tiff_structure_of(const gf_span *bytes)
{
    gf_tiff_structure from = {bytes, {0}};
    from.dialect.big_endian = gf_tiff_number_at(&from, 0, 1) == 'M';
    from.dialect.word = gf_tiff_number_at(&from, 2, 2) == TIFF_VERSION_BIG ? 8 : 4;
    return from;
}

uint64_t gf_tiff_first_directory(const gf_tiff_structure *from)
{
    return gf_tiff_number_at(from, from->dialect.word, from->dialect.word);
}

int gf_tiff_part_size(int type)
{
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 4, 1, 1, 2, 4, 4, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < GF_COUNT(sizes) ? sizes[type] : 0;
}

int gf_tiff_entry_count(const gf_tiff_structure *from, uint64_t directory)
{
    const uint64_t count = gf_tiff_number_at(from, directory, gf_tiff_count_size(from->dialect));
    return directory ? (int)GF_MIN(count, GF_TIFF_MAX_ENTRIES) : 0;
}

gf_tiff_entry gf_tiff_entry_at(const gf_tiff_structure *from, uint64_t directory, int index)
{
    const int word = from->dialect.word;
    const uint64_t at = directory + gf_tiff_entry_offset(from->dialect, index);
    const uint64_t field = at + 4 + word; /* the values, or their offset if they overflow it */
    gf_tiff_entry e = {
        .id = (int)gf_tiff_number_at(from, at, 2),
        .type = (int)gf_tiff_number_at(from, at + 2, 2),
        .count = gf_tiff_number_at(from, at + 4, word),
    };
    const int parts = e.type == TIFF_RATIONAL || e.type == TIFF_SRATIONAL ? 2 : 1;
    const uint64_t size =
        e.count <= GF_METADATA_LIMIT ? e.count * parts * gf_tiff_part_size(e.type) : 0;
    e.offset = size <= (uint64_t)word ? field : gf_tiff_number_at(from, field, word);
    e.size = gf_span_holds(from->bytes, e.offset, size) ? size : 0;
    return e;
}

gf_tiff_entry gf_tiff_find_entry(const gf_tiff_structure *from, uint64_t directory, int id)
{
    for (int i = 0, count = gf_tiff_entry_count(from, directory); i < count; i++)
        if (gf_tiff_number_at(from, directory + gf_tiff_entry_offset(from->dialect, i), 2) ==
            (uint64_t)id)
            return gf_tiff_entry_at(from, directory, i);
    return (gf_tiff_entry){0};
}

bool gf_tiff_has_tag(const gf_span *file, uint64_t directory, int id)
{
    const gf_tiff_structure from = gf_tiff_structure_of(file);
    return gf_tiff_find_entry(&from, directory, id).id == id;
}

void gf_tiff_overwrite_tag(gf_buffer *file, int id, uint8_t value)
{
    const gf_span bytes = {.size = file->size, .data = file->data};
    const gf_tiff_structure from = gf_tiff_structure_of(&bytes);
    const gf_tiff_entry e = gf_tiff_find_entry(&from, gf_tiff_first_directory(&from), id);
    if (e.size > 0)
        gf_store_ordered(file->data + e.offset, gf_tiff_part_size(e.type), from.dialect.big_endian,
                         value);
}
