#include "io/opencv/inspect.h"

#include "io/bytes.h"
#include "io/tiff_tags.h"

static bool expect(gf_reader *reader, int64_t width, int64_t height, bool alpha, gf_error *err)
{
    return gf_reader_set_shape(reader, width, height, alpha ? GF_BGRA : GF_BGR, GF_U8, err);
}

static bool decode_and_discard(gf_reader *direct, gf_error *err)
{
    const gf_shape shape = direct->info.shape;
    gf_view row = {shape, 0, 1, gf_alloc(gf_row_bytes(shape), err), 0};
    bool ok = row.data != NULL;
    for (; ok && row.top < shape.height; row.top++, row.bottom++)
        ok = gf_reader_read(direct, &row, err);
    free(row.data);
    return ok;
}

/* OpenCV paints over damage, so a format that has a direct decoder gets its verdict. */
static bool inspect_directly(gf_reader *reader, gf_buffer *file, gf_error *err)
{
    const gf_read_options options = {.max_pixels = reader->options.max_pixels, .threads = 1};
    gf_reader *direct = gf_reader_open_memory(file->data, file->size, &options, err);
    if (!direct)
        return false;
    reader->info.shape = direct->info.shape;
    reader->info.orientation = direct->info.orientation;
    reader->beyond_opencv = direct->beyond_opencv;
    const bool intact = decode_and_discard(direct, err);
    gf_reader_close(direct);
    /* Without an end marker, OpenCV loses a JPEG's last rows. */
    const bool jpeg = reader->format->decoder == &gf_jpeg_decoder;
    return intact && (!jpeg || gf_buffer_append(file, "\xFF\xD9", 2, err));
}

enum {
    TAG_WIDTH = 256,
    TAG_HEIGHT = 257,
    TAG_BITS = 258,
    TAG_PHOTOMETRIC = 262,
    TAG_STRIP_OFFSETS = 273,
    TAG_CHANNELS = 277,
    TAG_STRIP_SIZES = 279,
    TAG_PLANAR = 284,
    TAG_TILE_OFFSETS = 324,
    TAG_TILE_SIZES = 325,
    TAG_EXTRA_SAMPLES = 338,
};
enum { WHITE_IS_ZERO = 0, BLACK_IS_ZERO = 1, PALETTE = 3, SEPARATE_PLANES = 2 };
enum { PREMULTIPLIED = 1, STRAIGHT = 2 };

static uint64_t tiff_number(const gf_buffer *file, int id, uint64_t otherwise)
{
    return gf_tag_value(gf_tiff_tag(file->data, file->size, id), 0, otherwise);
}

static void set_tiff_number(gf_buffer *file, int id, uint8_t value)
{
    const gf_tag tag = gf_tiff_tag(file->data, file->size, id);
    if (tag.count == 0)
        return;
    uint8_t *bytes = memset(file->data + (tag.values - file->data), 0, tag.value_size);
    bytes[tag.big_endian ? tag.value_size - 1 : 0] = value;
}

static bool pieces_present(const gf_buffer *file, int offsets_id, int sizes_id)
{
    const gf_tag offsets = gf_tiff_tag(file->data, file->size, offsets_id);
    const gf_tag sizes = gf_tiff_tag(file->data, file->size, sizes_id);
    for (uint64_t i = 0; i < offsets.count; i++) {
        const uint64_t offset = gf_tag_value(offsets, i, 0);
        if (offset > file->size || gf_tag_value(sizes, i, 0) > file->size - offset)
            return false;
    }
    return true;
}

static const char *misread_in_tiff(const gf_buffer *file)
{
    const uint64_t bits = tiff_number(file, TAG_BITS, 1);
    const uint64_t channels = tiff_number(file, TAG_CHANNELS, 1);
    const uint64_t photometric = tiff_number(file, TAG_PHOTOMETRIC, BLACK_IS_ZERO);
    if (photometric <= BLACK_IS_ZERO && channels > 1)
        return "grey with alpha or further channels";
    if (photometric == WHITE_IS_ZERO && bits > 8)
        return "inverted grey of more than 8 bits";
    if (photometric == PALETTE && bits == 1)
        return "a 1-bit palette";
    if (tiff_number(file, TAG_PLANAR, 1) == SEPARATE_PLANES && channels > 1 && bits > 8)
        return "separate planes of more than 8 bits";
    if (tiff_number(file, TAG_EXTRA_SAMPLES, 0) == PREMULTIPLIED)
        return "premultiplied alpha";
    return NULL;
}

static bool inspect_tiff(gf_reader *reader, gf_buffer *file, gf_error *err)
{
    const uint32_t width = tiff_number(file, TAG_WIDTH, 0),
                   height = tiff_number(file, TAG_HEIGHT, 0);
    if (!width || !height || !pieces_present(file, TAG_STRIP_OFFSETS, TAG_STRIP_SIZES) ||
        !pieces_present(file, TAG_TILE_OFFSETS, TAG_TILE_SIZES))
        return gf_fail(err, "the file is cut off or damaged");
    reader->beyond_opencv = misread_in_tiff(file);
    reader->info.orientation = gf_exif_orientation(file->data, file->size);
    const bool alpha = tiff_number(file, TAG_EXTRA_SAMPLES, 0) == STRAIGHT;

    /* OpenCV would turn the image and premultiply it, unless told that both have been done. */
    set_tiff_number(file, GF_TAG_ORIENTATION, 1);
    if (alpha)
        set_tiff_number(file, TAG_EXTRA_SAMPLES, PREMULTIPLIED);
    return expect(reader, width, height, alpha, err);
}

static bool inspect_webp_chunk(gf_reader *reader, const uint8_t *type, size_t size, gf_error *err)
{
    const uint8_t *body = type + 8;
    if (memcmp(type, "ANIM", 4) == 0)
        reader->beyond_opencv = "animation";
    if (memcmp(type, "EXIF", 4) == 0)
        reader->info.orientation = gf_exif_orientation(body, size);
    if (memcmp(type, "VP8 ", 4) == 0 && size >= 10)
        return expect(reader, gf_load_le(body + 6, 2) & 0x3FFF, gf_load_le(body + 8, 2) & 0x3FFF,
                      false, err);
    if (memcmp(type, "VP8L", 4) == 0 && size >= 5) {
        const uint32_t sides = gf_load_le(body + 1, 4);
        reader->info.lossless_webp = true;
        return expect(reader, (sides & 0x3FFF) + 1, (sides >> 14 & 0x3FFF) + 1, false, err);
    }
    return true;
}

static bool inspect_webp(gf_reader *reader, gf_buffer *file, gf_error *err)
{
    enum { RIFF_HEADER = 12, CHUNK_HEADER = 8, OPENCV_MIN_SIZE = 32 };
    const size_t end = (size_t)gf_load_le(file->data + 4, 4) + CHUNK_HEADER;
    if (end > file->size)
        return gf_fail_cut_off(err);
    for (size_t at = RIFF_HEADER; at + CHUNK_HEADER <= end;) {
        const size_t size = gf_load_le(file->data + at + 4, 4);
        if (size > end - at - CHUNK_HEADER)
            return gf_fail(err, "damaged WebP: a chunk runs past the end");
        if (!inspect_webp_chunk(reader, file->data + at, size, err))
            return false;
        at += CHUNK_HEADER + GF_ROUND_UP(size, 2);
    }
    return gf_buffer_append(file, (uint8_t[OPENCV_MIN_SIZE]){0}, OPENCV_MIN_SIZE, err);
}

static bool inspect_bmp(gf_reader *reader, const gf_buffer *file, gf_error *err)
{
    enum { FILE_HEADER = 14, OS2_HEADER = 12, HEADER_WITH_ALPHA = 56, BIT_FIELDS = 3 };
    const uint8_t *header = file->data + FILE_HEADER;
    const size_t size = file->size >= FILE_HEADER + 4 ? gf_load_le(header, 4) : SIZE_MAX;
    if (size > file->size - FILE_HEADER)
        return gf_fail_cut_off(err);
    if (size == OS2_HEADER)
        return expect(reader, gf_load_le(header + 4, 2), gf_load_le(header + 6, 2), false, err);
    if (size < 36)
        return gf_fail(err, "damaged BMP: unknown header");

    const uint32_t bits = gf_load_le(header + 14, 2);
    const bool masked = bits == 32 && gf_load_le(header + 16, 4) == BIT_FIELDS;
    const bool alpha = masked && size >= HEADER_WITH_ALPHA && gf_load_le(header + 52, 4);
    if (bits == 16)
        reader->beyond_opencv = "16 bits a pixel";
    else if (masked && (file->size < FILE_HEADER + 44 || gf_load_le(header + 40, 4) != 0xFF0000))
        reader->beyond_opencv = "an unusual order of channels";
    return expect(reader, (int32_t)gf_load_le(header + 4, 4),
                  llabs((int32_t)gf_load_le(header + 8, 4)), alpha, err);
}

bool gf_opencv_inspect(gf_reader *reader, gf_buffer *file, gf_error *err)
{
    const char *format = reader->format->name;
    if (reader->format->decoder != &gf_opencv_decoder)
        return inspect_directly(reader, file, err);
    if (strcmp(format, "tiff") == 0)
        return inspect_tiff(reader, file, err);
    if (strcmp(format, "webp") == 0)
        return inspect_webp(reader, file, err);
    return strcmp(format, "bmp") != 0 || inspect_bmp(reader, file, err);
}
