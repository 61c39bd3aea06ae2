#include "io/metadata/exif.h"

#include "io/bytes.h"
#include "io/metadata/safe.h"
#include "io/tiff/copy.h"

enum {
    TAG_WIDTH = 0x100,
    TAG_HEIGHT = 0x101,
    TAG_STRIP = 0x111,
    TAG_ORIENTATION = 0x112,
    TAG_STRIP_SIZE = 0x117,
    TAG_X_RESOLUTION = 0x11A,
    TAG_Y_RESOLUTION = 0x11B,
    TAG_UNIT = 0x128,
    TAG_THUMBNAIL = 0x201,
    TAG_THUMBNAIL_SIZE = 0x202,
    TAG_PHOTO_DIRECTORY = 0x8769,
    TAG_GPS_DIRECTORY = 0x8825,
    TAG_COLOR_SPACE = 0xA001,
    TAG_PHOTO_WIDTH = 0xA002,
    TAG_PHOTO_HEIGHT = 0xA003,
    TAG_INTEROP_DIRECTORY = 0xA005,
    TAG_INTEROP_INDEX = 0x1,
    TAG_INTEROP_VERSION = 0x2,
};
enum {
    SPACE_SRGB = 1,
    SPACE_ADOBE_RGB = 2
}; /* the second is not standard, but some cameras write it */
enum { TYPE_BYTE = 1, TYPE_SHORT = 3, TYPE_LONG = 4, TYPE_RATIONAL = 5 };

/* A directory is a count, entries, and the offset of the next directory. */
enum { FIRST_DIRECTORY_AT = 4, HEADER_BYTES = 8 };
enum { TYPE_AT = 2, COUNT_AT = 4, VALUE_AT = 8, ENTRY_BYTES = 12 };

static bool holds(const gf_buffer *exif, size_t at, size_t size)
{
    return at <= exif->size && size <= exif->size - at;
}

/* Zero beyond the end. */
static uint32_t load(const gf_buffer *exif, size_t at, int size)
{
    return holds(exif, at, size) ? gf_load_ordered(exif->data + at, size, exif->data[0] == 'M') : 0;
}

static void store(gf_buffer *exif, size_t at, int size, uint32_t value)
{
    if (holds(exif, at, size))
        gf_store_ordered(exif->data + at, size, exif->data[0] == 'M', value);
}

static size_t first_directory(const gf_buffer *exif)
{
    return load(exif, FIRST_DIRECTORY_AT, 4);
}

/* Of those that lie whole within the block. */
static size_t count_entries(const gf_buffer *exif, size_t directory)
{
    if (directory < HEADER_BYTES || !holds(exif, directory, 2))
        return 0;
    return GF_MIN(load(exif, directory, 2), (exif->size - directory - 2) / ENTRY_BYTES);
}

static size_t entry_at(size_t directory, size_t index)
{
    return directory + 2 + index * ENTRY_BYTES;
}

/* The offset of a tag's entry, or 0. */
static size_t find(const gf_buffer *exif, size_t directory, uint32_t tag)
{
    const size_t count = count_entries(exif, directory);
    for (size_t i = 0; i < count; i++)
        if (load(exif, entry_at(directory, i), 2) == tag)
            return entry_at(directory, i);
    return 0;
}

/* Integer `index` of an entry's list, or 0. */
static uint32_t get_element(const gf_buffer *exif, size_t entry, size_t index)
{
    const uint32_t type = load(exif, entry + TYPE_AT, 2);
    const int size = type == TYPE_BYTE ? 1 : type == TYPE_SHORT ? 2 : 4;
    const bool inside = (uint64_t)load(exif, entry + COUNT_AT, 4) * size <= 4;
    return load(exif, (inside ? entry + VALUE_AT : load(exif, entry + VALUE_AT, 4)) + index * size,
                size);
}

/* A tag's single integer, or 0. */
static uint32_t get(const gf_buffer *exif, size_t directory, uint32_t tag)
{
    const size_t entry = find(exif, directory, tag);
    return entry && load(exif, entry + COUNT_AT, 4) == 1 ? get_element(exif, entry, 0) : 0;
}

static void set(gf_buffer *exif, size_t directory, uint32_t tag, uint32_t value)
{
    const size_t entry = find(exif, directory, tag);
    if (!entry)
        return;
    const bool wide = value > UINT16_MAX || load(exif, entry + TYPE_AT, 2) == TYPE_LONG;
    store(exif, entry + TYPE_AT, 2, wide ? TYPE_LONG : TYPE_SHORT);
    store(exif, entry + COUNT_AT, 4, 1);
    store(exif, entry + VALUE_AT, 4, 0);
    store(exif, entry + VALUE_AT, wide ? 4 : 2, value);
}

bool gf_exif_has_orientation(const gf_buffer *exif)
{
    return find(exif, first_directory(exif), TAG_ORIENTATION) != 0;
}

int gf_exif_orientation(const gf_buffer *exif)
{
    const size_t entry = find(exif, first_directory(exif), TAG_ORIENTATION);
    if (!entry || load(exif, entry + COUNT_AT, 4) == 0)
        return 1;
    const uint32_t type = load(exif, entry + TYPE_AT, 2), orientation = get_element(exif, entry, 0);
    const bool integer = type == TYPE_BYTE || type == TYPE_SHORT || type == TYPE_LONG;
    return integer && orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
}

static double get_ratio(const gf_buffer *exif, uint32_t tag)
{
    const size_t entry = find(exif, first_directory(exif), tag);
    if (!entry || load(exif, entry + TYPE_AT, 2) != TYPE_RATIONAL)
        return 0;
    const size_t at = load(exif, entry + VALUE_AT, 4);
    const uint32_t denominator = load(exif, at + 4, 4);
    return denominator ? (double)load(exif, at, 4) / denominator : 0;
}

gf_resolution gf_exif_resolution(const gf_buffer *exif)
{
    const uint32_t unit = get(exif, first_directory(exif), TAG_UNIT);
    return (gf_resolution){get_ratio(exif, TAG_X_RESOLUTION), get_ratio(exif, TAG_Y_RESOLUTION),
                           unit == 1   ? GF_NO_UNIT
                           : unit == 3 ? GF_CENTIMETRE
                                       : GF_INCH};
}

/* The first directory cannot grow where it is, so a longer copy goes at the end. */
static bool add_entry(gf_buffer *exif, uint32_t tag, gf_error *err)
{
    if (exif->size == 0 && !gf_buffer_append(exif, "MM\0*\0\0\0", HEADER_BYTES, err))
        return false;
    const size_t old = first_directory(exif), count = count_entries(exif, old);
    const size_t copy = GF_ROUND_UP(exif->size, 2), end = entry_at(copy, count + 1) + 4;
    const uint32_t next = count ? load(exif, entry_at(old, count), 4) : 0;
    if (!gf_buffer_reserve(exif, end - exif->size, err))
        return false;
    memset(exif->data + exif->size, 0, end - exif->size);
    exif->size = end;

    size_t place = 0; /* entries are in the order of their tags */
    while (place < count && load(exif, entry_at(old, place), 2) < tag)
        place++;
    for (size_t i = 0; i < count; i++)
        memcpy(exif->data + entry_at(copy, i + (i >= place)), exif->data + entry_at(old, i),
               ENTRY_BYTES);
    store(exif, copy, 2, count + 1);
    store(exif, entry_at(copy, place), 2, tag);
    store(exif, entry_at(copy, count + 1), 4, next);
    store(exif, FIRST_DIRECTORY_AT, 4, copy);
    return true;
}

bool gf_exif_set_orientation(gf_buffer *exif, int orientation, gf_error *err)
{
    if (orientation > 1 && !gf_exif_has_orientation(exif) && !add_entry(exif, TAG_ORIENTATION, err))
        return false;
    set(exif, first_directory(exif), TAG_ORIENTATION, orientation);
    return true;
}

/* Makes a tag's value a fraction, which goes at the end. */
static bool put_ratio(gf_buffer *exif, uint32_t tag, double value, gf_error *err)
{
    const uint32_t denominator = value < 1e5 ? 10000 : 1;
    if (!find(exif, first_directory(exif), tag) && !add_entry(exif, tag, err))
        return false;
    const size_t entry = find(exif, first_directory(exif), tag), at = GF_ROUND_UP(exif->size, 2);
    if (!gf_buffer_append(exif, (uint8_t[9]){0}, at + 8 - exif->size, err))
        return false;
    store(exif, entry + TYPE_AT, 2, TYPE_RATIONAL);
    store(exif, entry + COUNT_AT, 4, 1);
    store(exif, entry + VALUE_AT, 4, at);
    store(exif, at, 4, (uint32_t)(value * denominator + 0.5));
    store(exif, at + 4, 4, denominator);
    return true;
}

bool gf_exif_set_resolution(gf_buffer *exif, gf_resolution resolution, gf_error *err)
{
    const gf_resolution old = gf_exif_resolution(exif);
    if (resolution.unit == GF_NO_UNIT ||
        (old.x == resolution.x && old.y == resolution.y && old.unit == resolution.unit))
        return true;
    if (!put_ratio(exif, TAG_X_RESOLUTION, resolution.x, err) ||
        !put_ratio(exif, TAG_Y_RESOLUTION, resolution.y, err) ||
        (!find(exif, first_directory(exif), TAG_UNIT) && !add_entry(exif, TAG_UNIT, err)))
        return false;
    set(exif, first_directory(exif), TAG_UNIT, resolution.unit == GF_INCH ? 2 : 3);
    return true;
}

static size_t photo_directory(const gf_buffer *exif)
{
    return get(exif, first_directory(exif), TAG_PHOTO_DIRECTORY);
}

void gf_exif_set_size(gf_buffer *exif, int width, int height)
{
    set(exif, first_directory(exif), TAG_WIDTH, width);
    set(exif, first_directory(exif), TAG_HEIGHT, height);
    set(exif, photo_directory(exif), TAG_PHOTO_WIDTH, width);
    set(exif, photo_directory(exif), TAG_PHOTO_HEIGHT, height);
}

/* Cameras mark Adobe RGB as R03, and sRGB as R98. Returns the offset of the first, or 0. */
static size_t find_adobe_mark(const gf_buffer *exif)
{
    const size_t interop = get(exif, photo_directory(exif), TAG_INTEROP_DIRECTORY);
    const size_t entry = find(exif, interop, TAG_INTEROP_INDEX);
    return entry && memcmp(exif->data + entry + VALUE_AT, "R03", 4) == 0 ? entry + VALUE_AT : 0;
}

bool gf_exif_says_adobe_rgb(const gf_buffer *exif)
{
    const uint32_t space = get(exif, photo_directory(exif), TAG_COLOR_SPACE);
    return space == SPACE_ADOBE_RGB || (space != SPACE_SRGB && find_adobe_mark(exif));
}

void gf_exif_set_srgb(gf_buffer *exif)
{
    set(exif, photo_directory(exif), TAG_COLOR_SPACE, SPACE_SRGB);
    const size_t mark = find_adobe_mark(exif);
    if (mark)
        memcpy(exif->data + mark, "R98", 4);
}

/* Zeroes the pieces that two tags locate, and cuts them off if they end the block. */
static void wipe(gf_buffer *exif, size_t directory, uint32_t offsets_tag, uint32_t sizes_tag)
{
    enum { MAX_PIECES = 256, MAX_PADDING = 3 };
    const size_t offsets = find(exif, directory, offsets_tag);
    const size_t sizes = find(exif, directory, sizes_tag);
    const size_t count = offsets && sizes ? load(exif, offsets + COUNT_AT, 4) : 0;
    for (size_t i = GF_MIN(count, MAX_PIECES); i-- > 0;) {
        const size_t at = get_element(exif, offsets, i);
        if (at < HEADER_BYTES || at >= exif->size)
            continue;
        const size_t size = GF_MIN(get_element(exif, sizes, i), exif->size - at);
        memset(exif->data + at, 0, size);
        if (exif->size - at - size <= MAX_PADDING)
            exif->size = at;
    }
}

static void drop_thumbnail(gf_buffer *exif)
{
    const size_t first = first_directory(exif), count = count_entries(exif, first);
    if (count == 0)
        return;
    const size_t link = entry_at(first, count), second = load(exif, link, 4);
    store(exif, link, 4, 0);
    if (second == first)
        return;
    wipe(exif, second, TAG_THUMBNAIL, TAG_THUMBNAIL_SIZE);
    wipe(exif, second, TAG_STRIP, TAG_STRIP_SIZE);
}

/* Where the scan starts if JPEG's segments lead to one from `at`, or else 0. */
static size_t find_scan(const gf_buffer *exif, size_t at)
{
    enum { MAX_SEGMENTS = 64, START_OF_SCAN = 0xDA };
    for (int i = 0; i < MAX_SEGMENTS && holds(exif, at, 4) && exif->data[at] == 0xFF; i++) {
        if (exif->data[at + 1] == START_OF_SCAN)
            return i > 0 ? at : 0;
        at += 2 + gf_load_be(exif->data + at + 2, 2);
    }
    return 0;
}

/* Each maker locates previews in its own way, so they are found by content. Some spoil the first
 * byte. */
void gf_exif_wipe_previews(gf_buffer *exif)
{
    drop_thumbnail(exif);
    for (size_t at = HEADER_BYTES; at + 1 < exif->size; at++) {
        const size_t scan = exif->data[at] == 0xD8 ? find_scan(exif, at + 1) : 0;
        if (!scan)
            continue;
        const uint8_t *end = memmem(exif->data + scan, exif->size - scan, "\xFF\xD9", 2);
        memset(exif->data + at, 0, (end ? end + 2 : exif->data + exif->size) - (exif->data + at));
    }
}

static bool is_safe(const gf_tiff_structure *from, const gf_tiff_entry *entry, int parent)
{
    (void)from;
    if (parent == TAG_INTEROP_DIRECTORY)
        return entry->id == TAG_INTEROP_INDEX || entry->id == TAG_INTEROP_VERSION;
    return gf_tiff_is_link(entry, parent) ? entry->id != TAG_GPS_DIRECTORY
                                          : gf_is_safe_exif_tag(entry->id);
}

bool gf_exif_copy_safe(gf_buffer *out, const gf_buffer *exif, gf_error *err)
{
    const gf_span block = {.size = exif->size, .data = exif->data};
    return !exif->size || gf_tiff_copy_to_exif(&block, first_directory(exif), is_safe, out, err);
}
