#include "io/tiff_tags.h"

#include <string.h>

enum { BIGTIFF_VERSION = 43, TYPE_BYTE = 1, TYPE_SHORT = 3, TYPE_LONG = 4, TYPE_LONG8 = 16 };

typedef struct structure {
    const uint8_t *data;
    size_t size;
    bool big_endian;
} structure;

/* Zero beyond the end. */
static uint64_t number_at(const structure *s, uint64_t offset, int size)
{
    if (offset > s->size || (size_t)size > s->size - offset)
        return 0;
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | s->data[offset + (s->big_endian ? i : size - 1 - i)];
    return value;
}

static int size_of_type(uint64_t type)
{
    return type == TYPE_BYTE    ? 1
           : type == TYPE_SHORT ? 2
           : type == TYPE_LONG  ? 4
                                : 8 * (type == TYPE_LONG8);
}

/* An entry is an id, a type, a count and the values, or their offset if they overflow a word. */
static gf_tag parse_entry(const structure *s, uint64_t entry, int word)
{
    const int value_size = size_of_type(number_at(s, entry + 2, 2));
    const uint64_t count = number_at(s, entry + 4, word), field = entry + 4 + word;
    if (value_size == 0 || count > s->size)
        return (gf_tag){0};
    const uint64_t bytes = count * value_size;
    const uint64_t offset = bytes <= (uint64_t)word ? field : number_at(s, field, word);
    if (offset > s->size || bytes > s->size - offset)
        return (gf_tag){0};
    return (gf_tag){s->data + offset, count, value_size, s->big_endian};
}

gf_tag gf_tiff_tag(const uint8_t *tiff, size_t size, int id)
{
    if (size < 8 || (memcmp(tiff, "II", 2) != 0 && memcmp(tiff, "MM", 2) != 0))
        return (gf_tag){0};
    const structure s = {tiff, size, tiff[0] == 'M'};
    const bool bigtiff = number_at(&s, 2, 2) == BIGTIFF_VERSION;
    const int word = bigtiff ? 8 : 4, count_size = bigtiff ? 8 : 2;

    const uint64_t directory = number_at(&s, word, word);
    uint64_t left = number_at(&s, directory, count_size);
    for (uint64_t at = directory + count_size; left > 0 && at < size; left--, at += 4 + 2 * word)
        if (number_at(&s, at, 2) == (uint64_t)id)
            return parse_entry(&s, at, word);
    return (gf_tag){0};
}

uint64_t gf_tag_value(gf_tag tag, uint64_t index, uint64_t otherwise)
{
    const structure values = {tag.values, tag.count * tag.value_size, tag.big_endian};
    return index < tag.count ? number_at(&values, index * tag.value_size, tag.value_size)
                             : otherwise;
}

int gf_exif_orientation(const uint8_t *exif, size_t size)
{
    const size_t prefix = size >= 6 && memcmp(exif, "Exif", 5) == 0 ? 6 : 0;
    const gf_tag tag = gf_tiff_tag(exif + prefix, size - prefix, GF_TAG_ORIENTATION);
    const uint64_t orientation = gf_tag_value(tag, 0, 1);
    return orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
}
