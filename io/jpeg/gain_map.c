#include "io/jpeg/gain_map.h"

#include "io/bytes.h"
#include "io/jpeg/markers.h"
#include "io/jpeg/segments.h"
#include "io/metadata/xmp.h"
#include "io/tiff/directory.h"

enum { SEGMENT_HEADER = 4, SIGNATURE_BYTES = sizeof "MPF", ENTRY_BYTES = 16, MAX_IMAGES = 16 };
enum { SIZE_AT = 4, OFFSET_AT = 8 }; /* in an entry */

static bool is_app2(const gf_jpeg_segment *s, const char *signature)
{
    return s->marker == GF_JPEG_APP2 && s->body.size > strlen(signature) &&
           memcmp(s->body.data, signature, strlen(signature) + 1) == 0;
}

static bool xmp_mentions(const gf_jpeg_segment *s, const char *text)
{
    return s->marker == GF_JPEG_APP1 && s->body.size > 0 &&
           memmem(s->body.data, s->body.size, text, strlen(text));
}

/* Leaves `map` empty unless a whole gain map starts there. */
static bool examine(const gf_span *file, uint64_t start, gf_gain_map *map, gf_error *err)
{
    uint8_t head[3];
    if (!gf_span_holds(file, start, sizeof head))
        return true;
    if (!gf_span_read(file, start, head, sizeof head, err))
        return false;
    gf_gain_map found = {.start = start};
    gf_jpeg_segment s = {.marker = memcmp(head, "\xFF\xD8\xFF", sizeof head) == 0,
                         .end = start + 2};
    bool ok = true, described = false;
    while (ok && s.marker && s.marker != GF_JPEG_EOI && (described || s.marker != GF_JPEG_SOS)) {
        ok = gf_jpeg_next_segment(file, &s, err);
        found.ultra_hdr |= xmp_mentions(&s, GF_XMP_GAIN_MAP) && xmp_mentions(&s, "GainMapMax");
        found.apple |= xmp_mentions(&s, "aux:hdrgainmap");
        if (is_app2(&s, GF_ISO_GAIN_MAP)) {
            found.iso_start = s.start;
            found.iso_end = s.end;
        }
        described = found.ultra_hdr || found.apple || found.iso_end;
    }
    found.end = s.end;
    if (described && s.marker == GF_JPEG_EOI)
        *map = found;
    gf_buffer_free(&s.body);
    return ok;
}

/* Offsets count from the index's TIFF structure. */
static bool search_index(const gf_span *file, const gf_jpeg_segment *s, gf_gain_map *map,
                         gf_error *err)
{
    enum { MP_ENTRY = 0xB002 };
    const gf_span block = {.size = s->body.size - SIGNATURE_BYTES,
                           .data = s->body.data + SIGNATURE_BYTES};
    const gf_tiff_structure index = gf_tiff_structure_of(&block);
    const gf_tiff_entry list =
        gf_tiff_find_entry(&index, gf_tiff_first_directory(&index), MP_ENTRY);
    for (uint64_t i = 1; i < GF_MIN(list.size / ENTRY_BYTES, MAX_IMAGES) && !map->end; i++) {
        const uint64_t offset =
            gf_tiff_number_at(&index, list.offset + i * ENTRY_BYTES + OFFSET_AT, 4);
        if (!examine(file, s->start + SEGMENT_HEADER + SIGNATURE_BYTES + offset, map, err))
            return false;
    }
    return true;
}

bool gf_jpeg_find_gain_map(const gf_span *file, gf_gain_map *map, gf_error *err)
{
    *map = (gf_gain_map){0};
    gf_jpeg_segment s = {0};
    bool ok;
    do
        ok = gf_jpeg_next_segment(file, &s, err);
    while (ok && s.marker && s.marker != GF_JPEG_SOS && !is_app2(&s, "MPF"));
    ok = ok && (!is_app2(&s, "MPF") || search_index(file, &s, map, err));
    gf_buffer_free(&s.body);
    return ok;
}

bool gf_jpeg_attach_gain_map(gf_buffer *file, const gf_buffer *gain_map, gf_error *err)
{
    static const char head[] = "\xFF\xE2\0\x58MPF\0"
                               "MM\0*\0\0\0\x08\0\3"
                               "\xB0\0\0\7\0\0\0\4"
                               "0100"                           /* the version */
                               "\xB0\1\0\4\0\0\0\1\0\0\0\2"     /* the number of images */
                               "\xB0\2\0\7\0\0\0\x20\0\0\0\x32" /* their entries */
                               "\0\0\0\0";
    enum {
        HEAD_BYTES = sizeof head - 1,
        INDEX_BYTES = HEAD_BYTES + 2 * ENTRY_BYTES,
        PRIMARY = 0x30000
    };
    if (gain_map->size == 0)
        return true;
    if (file->size + gain_map->size > UINT32_MAX - INDEX_BYTES)
        return gf_fail(err, "it is too large to have a gain map; --keep profile leaves that out");
    if (!gf_buffer_reserve(file, INDEX_BYTES + gain_map->size, err))
        return false;
    size_t at = 2;
    while (file->data[at + 1] >= GF_JPEG_APP0)
        at += 2 + gf_load_be(file->data + at + 2, 2);
    uint8_t *index = file->data + at, *entries = index + HEAD_BYTES;
    memmove(index + INDEX_BYTES, index, file->size - at);
    file->size += INDEX_BYTES;
    memset(index, 0, INDEX_BYTES);
    memcpy(index, head, HEAD_BYTES);
    gf_store_be(entries, 4, PRIMARY);
    gf_store_be(entries + SIZE_AT, 4, file->size);
    gf_store_be(entries + ENTRY_BYTES + SIZE_AT, 4, gain_map->size);
    gf_store_be(entries + ENTRY_BYTES + OFFSET_AT, 4,
                file->size - at - SEGMENT_HEADER - SIGNATURE_BYTES);
    return gf_buffer_append(file, gain_map->data, gain_map->size, err);
}
