/* Walks a JPEG's markers from start to end, for what its header does not tell. */
#include "io/contents.h"
#include "io/bytes.h"
#include "io/jpeg/gain_map.h"
#include "io/jpeg/markers.h"
#include "io/jpeg/segments.h"
#include "io/jpeg/zigzag.h"
#include "io/tiff/directory.h"

typedef struct walk {
    gf_contents *contents;
    gf_jpeg_segment segment;
    bool past_header;
    bool untransformed; /* Adobe's segment or the components' names say RGB */
} walk;

static bool starts_with(const gf_buffer *body, const char *signature)
{
    return body->size >= strlen(signature) && memcmp(body->data, signature, strlen(signature)) == 0;
}

static void take_tables(gf_jpeg_tables *coding, const gf_buffer *body)
{
    for (size_t at = 0; at < body->size;) {
        const int slot = body->data[at] % GF_JPEG_SLOTS, bytes = body->data[at] >> 4 ? 2 : 1;
        if (++at + (size_t)bytes * GF_COUNT(coding->tables[0]) > body->size)
            return;
        for (int k = 0; k < GF_COUNT(coding->tables[0]); k++, at += bytes)
            coding->tables[slot][gf_jpeg_zigzag(k)] = gf_load_be(body->data + at, bytes);
    }
}

static void take_components(walk *w)
{
    enum { COUNT_AT = 5, COMPONENT_BYTES = 3 };
    gf_jpeg_tables *coding = &w->contents->jpeg;
    const int count = w->segment.body.size > COUNT_AT
                          ? (int)(w->segment.body.size - COUNT_AT - 1) / COMPONENT_BYTES
                          : 0;
    coding->components = GF_MIN(count, GF_COUNT(coding->table));
    for (int c = 0; c < coding->components; c++) {
        const uint8_t *fields = w->segment.body.data + COUNT_AT + 1 + c * COMPONENT_BYTES;
        w->untransformed |= c == 0 && fields[0] == 'R';
        coding->across[c] = fields[1] >> 4;
        coding->down[c] = fields[1] & 15;
        coding->table[c] = fields[2] % GF_JPEG_SLOTS;
    }
}

static void count_images(walk *w)
{
    enum { SIGNATURE_BYTES = 4, NUMBER_OF_IMAGES = 0xB001, MAX_IMAGES = 4096 };
    const gf_span block = {.size = w->segment.body.size - SIGNATURE_BYTES,
                           .data = w->segment.body.data + SIGNATURE_BYTES};
    const gf_tiff_structure index = gf_tiff_structure_of(&block);
    const gf_tiff_entry e =
        gf_tiff_find_entry(&index, gf_tiff_first_directory(&index), NUMBER_OF_IMAGES);
    const uint64_t count = e.size == 4 ? gf_tiff_number_at(&index, e.offset, 4) : 0;
    w->contents->appended_images = (int)GF_CLAMP(count, 1, MAX_IMAGES) - 1;
}

/* JFIF's segments hold the resolution or a preview, and AVI1 only marks a video's frame. */
static bool is_understood(const walk *w, int marker)
{
    if (marker == GF_JPEG_APP0)
        return starts_with(&w->segment.body, "JFIF") || starts_with(&w->segment.body, "JFXX") ||
               starts_with(&w->segment.body, "AVI1");
    if (marker == GF_JPEG_APP14)
        return starts_with(&w->segment.body, "Adobe");
    return gf_jpeg_is_metadata(marker) ? !w->past_header
                                       : marker >= GF_JPEG_SOF0 && marker <= GF_JPEG_DRI;
}

static void visit(walk *w, int marker)
{
    enum { TRANSFORM_AT = 11 };
    if (!is_understood(w, marker))
        gf_contents_add(w->contents,
                        marker >= GF_JPEG_APP0 ? GF_PART_OTHER_METADATA : GF_PART_OTHER,
                        "a segment with marker 0x%02X", marker);
    else if (marker == GF_JPEG_DQT && !w->past_header)
        take_tables(&w->contents->jpeg, &w->segment.body);
    else if (marker <= GF_JPEG_SOF15 && marker != GF_JPEG_DHT && marker != GF_JPEG_DAC &&
             !w->past_header)
        take_components(w);
    else if (marker == GF_JPEG_APP14 && w->segment.body.size > TRANSFORM_AT)
        w->untransformed = w->segment.body.data[TRANSFORM_AT] == 0;
    else if (marker == GF_JPEG_APP2 && w->segment.body.size > 4 &&
             memcmp(w->segment.body.data, "MPF", 4) == 0)
        count_images(w);
    w->past_header |= marker == GF_JPEG_SOS;
}

/* Before a gain map and after it, anything but padding is something else. */
static bool add_trailer(gf_contents *contents, const gf_span *file, uint64_t end, gf_error *err)
{
    gf_gain_map map;
    if (!gf_jpeg_find_gain_map(file, &map, err))
        return false;
    if (map.start < end)
        return gf_contents_add_trailer(contents, file, end, err);
    gf_span before = *file;
    before.size = map.start;
    gf_contents_add(contents, GF_PART_GAIN_MAP, "an HDR gain map");
    const bool ok = gf_contents_add_trailer(contents, &before, end, err) &&
                    gf_contents_add_trailer(contents, file, map.end, err);
    contents->appended_bytes = file->size - end;
    return ok;
}

static bool walk_to_end(walk *w, const gf_span *file, gf_error *err)
{
    while (gf_jpeg_next_segment(file, &w->segment, err)) {
        if (w->segment.marker == GF_JPEG_EOI)
            return add_trailer(w->contents, file, w->segment.end, err);
        if (w->segment.marker == 0) {
            gf_contents_add(w->contents, GF_PART_OTHER,
                            "whatever stands in place of its end marker");
            return true;
        }
        if (w->segment.start > 0)
            visit(w, w->segment.marker);
    }
    return false;
}

bool gf_jpeg_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                      gf_error *err)
{
    walk w = {.contents = contents};
    const bool ok = walk_to_end(&w, file, err);
    gf_buffer_free(&w.segment.body);
    gf_contents_add(contents, GF_PART_QUALITY, "its JPEG tables and sampling");
    if (w.untransformed && !info->cmyk && contents->jpeg.components == 3)
        gf_contents_add(contents, GF_PART_COLOUR_MODEL, "RGB that is not coded as YCbCr");
    return ok;
}
