/* Of JPEG 2000, Radiance and Sun raster files, OpenCV writes nothing but the pixels. */
#include "io/contents.h"
#include "io/bytes.h"
#include "io/metadata/words.h"

enum { BOX_HEADER = 8 };

static bool list_boxes(const gf_span *file, gf_contents *contents, gf_error *err)
{
    enum { BITS_AT = BOX_HEADER + 10 };
    uint64_t at = 0;
    for (uint8_t box[BITS_AT + 1]; gf_span_holds(file, at, sizeof box);) {
        if (!gf_span_read(file, at, box, sizeof box, err))
            return false;
        const char type[5] = {(char)box[4], (char)box[5], (char)box[6], (char)box[7]};
        uint64_t size = gf_load_be(box, 4);
        size = size == 1 ? gf_load_ordered(box + BOX_HEADER, 8, true)
               : size    ? size
                         : file->size - at;
        if (size < BOX_HEADER || !gf_span_holds(file, at, size))
            break;
        if (strcmp(type, "ihdr") == 0 && box[BITS_AT] != 7 && box[BITS_AT] != 15)
            gf_contents_add(contents, GF_PART_SAMPLE_TYPE, "%d-bit samples",
                            (box[BITS_AT] & 0x7F) + 1);
        if (strcmp(type, "pclr") == 0)
            gf_contents_add(contents, GF_PART_PALETTE, "a palette");
        else if (at > 0 && !gf_has_word("ftyp jp2h ihdr colr cdef cmap jp2c", type))
            gf_contents_add(contents, GF_PART_OTHER_METADATA, "a box of type %s", type);
        at += strcmp(type, "jp2h") == 0 ? BOX_HEADER : size;
    }
    return gf_contents_add_trailer(contents, file, at, err);
}

/* Rows are as they stand, or each channel is in runs. */
static size_t end_of_radiance_row(const gf_buffer *file, size_t at, int width)
{
    enum { CHANNELS = 4, RUN = 128 };
    if (at + CHANNELS > file->size || gf_load_be(file->data + at, 4) != (0x02020000u | width))
        return at + (size_t)CHANNELS * width;
    at += CHANNELS;
    for (int64_t left = (int64_t)CHANNELS * width; left > 0 && at < file->size;) {
        const int code = file->data[at];
        left -= code > RUN ? code - RUN : code;
        at += code > RUN ? 2 : 1 + code;
    }
    return at;
}

static bool list_radiance(gf_shape shape, const gf_span *file, gf_contents *contents, gf_error *err)
{
    gf_buffer all = {0};
    const bool ok = gf_span_load(file, 0, file->size, &all, err);
    size_t at = 0;
    for (const uint8_t *end; ok && (end = memchr(all.data + at, '\n', all.size - at));) {
        const char *line = (const char *)all.data + at;
        const bool first = at == 0;
        at = end + 1 - all.data;
        if (*line == '-') /* the size, which ends the header */
            break;
        if (!first && *line != '\n' &&
            strncmp(line, "FORMAT=", GF_MIN(7, (const char *)end + 1 - line)) != 0)
            gf_contents_add(contents, GF_PART_OTHER_METADATA,
                            "an exposure or other lines of header");
    }
    for (int y = 0; ok && y < shape.height; y++)
        at = end_of_radiance_row(&all, at, shape.width);
    gf_buffer_free(&all);
    return ok && gf_contents_add_trailer(contents, file, at, err);
}

static bool list_sun_raster(gf_shape shape, const gf_span *file, gf_contents *contents,
                            gf_error *err)
{
    enum { BITS_AT = 12, MAP_SIZE_AT = 28, HEADER_BYTES = 32 };
    uint8_t header[HEADER_BYTES];
    if (!gf_span_read(file, 0, header, sizeof header, err))
        return false;
    const uint64_t bits = gf_load_be(header + BITS_AT, 4),
                   map = gf_load_be(header + MAP_SIZE_AT, 4);
    if (map > 0)
        gf_contents_add(contents, GF_PART_PALETTE, "a palette");
    if (bits != 24)
        gf_contents_add(contents, GF_PART_SAMPLE_TYPE, "%d bits a pixel", (int)bits);
    return gf_contents_add_trailer(
        contents, file, HEADER_BYTES + map + GF_DIV_UP(shape.width * bits, 16) * 2 * shape.height,
        err);
}

bool gf_opencv_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                        gf_error *err)
{
    if (strcmp(info->format, "hdr") == 0)
        return list_radiance(info->shape, file, contents, err);
    if (strcmp(info->format, "ras") == 0)
        return list_sun_raster(info->shape, file, contents, err);
    return list_boxes(file, contents, err);
}
