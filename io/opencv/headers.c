#include "io/opencv/headers.h"

#include <stdio.h>

#include "io/bytes.h"
#include "io/input.h"

/* The content of the first box of this type among those that `in` holds; empty if none is. */
static gf_input find_box(gf_input in, const char *type)
{
    while (in.available >= 8) {
        uint64_t size = gf_load_be(in.next, 4), header = 8;
        if (size == 1 && in.available >= 16) {
            size = gf_load_ordered(in.next + 8, 8, true);
            header = 16;
        }
        size = size < header ? in.available : GF_MIN(size, in.available);
        if (memcmp(in.next + 4, type, 4) == 0)
            return gf_input_borrow(in.next + header, size - header);
        gf_input_skip(&in, size);
    }
    return gf_input_borrow(NULL, 0);
}

static void read_jp2_colour(gf_input boxes, gf_opencv_header *header)
{
    enum { ENUMERATED = 1, CMYK = 12, CIELAB = 14 };
    const gf_input colour = find_box(boxes, "colr");
    if (find_box(boxes, "pclr").available)
        header->bits = 0;
    if (colour.available < 7)
        return;
    const uint32_t space = gf_load_be(colour.next + 3, 4);
    if (colour.next[0] != ENUMERATED) {
        header->icc = colour.next + 3;
        header->icc_size = colour.available - 3;
    } else if (space == CMYK || space == CIELAB) {
        header->misread = "CMYK or Lab colours";
    }
}

static bool read_jp2(gf_input file, gf_opencv_header *header, gf_error *err)
{
    enum { SIDES = 8, ORIGIN = 16, CHANNELS = 40, FIRST_CHANNEL = 42, CHANNEL_SIZE = 3 };
    const bool bare = file.next[0] == 0xFF;
    gf_input code = bare ? file : find_box(file, "jp2c");
    if (!gf_input_need(&code, FIRST_CHANNEL + CHANNEL_SIZE, err))
        return false;
    const uint8_t *at = code.next;
    const size_t channels = gf_load_be(at + CHANNELS, 2);
    if (!gf_input_need(&code, FIRST_CHANNEL + CHANNEL_SIZE * channels, err))
        return false;
    if (!memmem(at, code.available, "\xFF\xD9", 2)) /* the end marker, which no pixels contain */
        return gf_fail_cut_off(err);
    header->width = (int64_t)gf_load_be(at + SIDES, 4) - gf_load_be(at + ORIGIN, 4);
    header->height = (int64_t)gf_load_be(at + SIDES + 4, 4) - gf_load_be(at + ORIGIN + 4, 4);
    header->alpha = channels == 4;
    const int bits = (at[FIRST_CHANNEL] & 0x7F) + 1;
    header->bits = bits > 8 && bits < 16 ? bits : 0;
    if (channels == 2)
        header->misread = "grey and alpha";
    if (bits < 8 || bits > 16)
        header->misread = "fewer than 8 bits or more than 16";
    for (size_t c = 1; c < channels; c++)
        if (at[FIRST_CHANNEL + CHANNEL_SIZE * c] != at[FIRST_CHANNEL])
            header->misread = "channels of different depths";
    if (!bare)
        read_jp2_colour(find_box(file, "jp2h"), header);
    return true;
}

static bool take_text(gf_input *in, const char **text, gf_error *err)
{
    const uint8_t *end = in->available ? memchr(in->next, '\0', in->available) : NULL;
    if (!end)
        return gf_fail_cut_off(err);
    *text = (const char *)in->next;
    gf_input_skip(in, end + 1 - in->next);
    return true;
}

static bool read_exr_channels(gf_input list, gf_opencv_header *header, gf_error *err)
{
    enum { DESCRIPTION_SIZE = 16, UNSIGNED = 0 };
    for (const char *name; take_text(&list, &name, err);) {
        uint8_t description[DESCRIPTION_SIZE];
        if (!*name)
            return true;
        if (!gf_input_read(&list, description, sizeof description, err))
            return false;
        header->alpha |= strcmp(name, "A") == 0;
        if (strcmp(name, "RY") == 0)
            header->misread = "luminance and chroma";
        else if (description[0] == UNSIGNED && !name[1] && strchr("RGBAY", name[0]))
            header->misread = "integer samples";
    }
    return false;
}

/* One part's attributes: a name, a type, a size and a value each, up to an empty name. */
static bool read_exr_part(gf_input *in, gf_opencv_header *header, gf_error *err)
{
    for (const char *name, *type; take_text(in, &name, err);) {
        uint8_t length[4];
        if (!*name)
            return true;
        if (!take_text(in, &type, err) || !gf_input_read(in, length, sizeof length, err))
            return false;
        const gf_input value = gf_input_borrow(in->next, gf_load_le(length, 4));
        if (!gf_input_read(in, NULL, value.available, err) ||
            (strcmp(name, "channels") == 0 && !read_exr_channels(value, header, err)))
            return false;
        if (strcmp(name, "dataWindow") == 0 && value.available == 16) {
            int64_t box[4];
            for (int i = 0; i < 4; i++)
                box[i] = (int32_t)gf_load_le(value.next + 4 * i, 4);
            header->width = box[2] - box[0] + 1;
            header->height = box[3] - box[1] + 1;
        }
    }
    return false;
}

static bool read_exr(gf_input in, gf_opencv_header *header, gf_error *err)
{
    enum { MULTIPART = 0x1000 };
    uint8_t front[8];
    if (!gf_input_read(&in, front, sizeof front, err) || !read_exr_part(&in, header, err))
        return false;
    for (; gf_load_le(front + 4, 4) & MULTIPART && in.available && *in.next; header->frames++)
        if (!read_exr_part(&in, &(gf_opencv_header){0}, err))
            return false;
    return true;
}

static bool read_hdr(gf_input in, gf_opencv_header *header, gf_error *err)
{
    const uint8_t *blank = memmem(in.next, in.available, "\n\n", 2);
    if (!blank)
        return gf_fail_cut_off(err);
    char line[64] = "", axes[2][3] = {"", ""}, sides[2][11] = {"", ""};
    memcpy(line, blank + 2, GF_MIN(sizeof line - 1, (size_t)(in.next + in.available - blank - 2)));
    if (sscanf(line, "%2s %10[0-9] %2s %10[0-9]", axes[0], sides[0], axes[1], sides[1]) != 4)
        return gf_fail(err, "damaged Radiance HDR: the size is missing");
    header->height = strtoll(sides[0], NULL, 10);
    header->width = strtoll(sides[1], NULL, 10);
    if (strcmp(axes[0], "-Y") != 0 || strcmp(axes[1], "+X") != 0)
        header->misread = "turned or flipped rows";
    if (memmem(in.next, blank - in.next, "rle_xyze", 8))
        header->misread = "XYZ colours";
    return true;
}

static bool read_ras(gf_input in, gf_opencv_header *header, gf_error *err)
{
    enum { MAGIC, WIDTH, HEIGHT, BITS, LENGTH, TYPE, MAP_TYPE, MAP_LENGTH, FIELDS };
    enum { STANDARD = 1 };
    uint8_t fields[FIELDS][4];
    if (!gf_input_read(&in, fields, sizeof fields, err))
        return false;
    header->width = gf_load_be(fields[WIDTH], 4);
    header->height = gf_load_be(fields[HEIGHT], 4);
    if (gf_load_be(fields[TYPE], 4) > STANDARD)
        header->misread = "run-length coding or RGB order";
    else if (gf_load_be(fields[BITS], 4) <= 8 && gf_load_be(fields[MAP_LENGTH], 4) == 0)
        header->misread = "grey and no palette";
    return true;
}

bool gf_opencv_read_header(const char *format, const gf_buffer *file, gf_opencv_header *header,
                           gf_error *err)
{
    *header = (gf_opencv_header){.frames = 1};
    const gf_input in = gf_input_borrow(file->data, file->size);
    if (strcmp(format, "jp2") == 0)
        return read_jp2(in, header, err);
    if (strcmp(format, "exr") == 0)
        return read_exr(in, header, err);
    if (strcmp(format, "hdr") == 0)
        return read_hdr(in, header, err);
    return read_ras(in, header, err);
}
