#include "io/opencv/headers.h"

#include <stdio.h>

#include "io/bytes.h"
#include "io/fs/input.h"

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
    enum { ENUMERATED = 1, CMYK = 12, CIELAB = 14, SRGB = 16, EXTENDED_YCC = 24 };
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
    } else if (space == EXTENDED_YCC) {
        header->misread = "e-sYCC colours";
    } else if (header->alpha && space > SRGB) {
        header->misread = "alpha beside colours other than RGB";
    }
}

/* Each channel has a byte for its sign and bits, and two for its subsampling. */
static const char *misread_channels(const uint8_t *first, size_t count)
{
    enum { SIGNED = 0x80, SIZE = 3 };
    if (count == 2)
        return "grey and alpha";
    if (count > 4)
        return "more than four channels";
    for (const uint8_t *channel = first; channel < first + SIZE * count; channel += SIZE) {
        if (channel[0] & SIGNED)
            return "signed samples";
        if (channel[0] + 1 < 8 || channel[0] + 1 > 16)
            return "fewer than 8 bits or more than 16";
        if (channel[0] != first[0])
            return "channels of different depths";
        if (channel[1] > 1 || channel[2] > 1)
            return "subsampled channels";
    }
    return NULL;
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
    header->misread = misread_channels(at + FIRST_CHANNEL, channels);
    if (gf_load_ordered(at + ORIGIN, 8, true) != 0)
        header->misread = "an offset origin";
    header->compactness = 256; /* an area without detail takes next to nothing */
    if (!bare)
        read_jp2_colour(find_box(file, "jp2h"), header);
    return true;
}

/* Newer rows start with 2, 2. In others, no pixel but a run's count has 1, 1, 1. */
static bool has_old_runs(const uint8_t *rows, const uint8_t *end)
{
    enum { PIXEL = 4 };
    if (end - rows >= PIXEL && rows[0] == 2 && rows[1] == 2)
        return false;
    for (; end - rows >= PIXEL; rows += PIXEL)
        if (memcmp(rows, "\1\1\1", 3) == 0)
            return true;
    return false;
}

static bool read_hdr(gf_input in, gf_opencv_header *header, gf_error *err)
{
    const uint8_t *end = in.next + in.available, *newline = memchr(in.next, '\n', in.available);
    if (newline && newline[-1] == '\r')
        return gf_fail(err, "OpenCV cannot read Radiance HDR files with CR LF in the header");
    const uint8_t *blank = memmem(in.next, in.available, "\n\n", 2);
    if (!blank)
        return gf_fail_cut_off(err);
    char line[64] = "", axes[2][3] = {"", ""}, sides[2][11] = {"", ""};
    memcpy(line, blank + 2, GF_MIN(sizeof line - 1, (size_t)(end - blank - 2)));
    if (sscanf(line, "%2s %10[0-9] %2s %10[0-9]", axes[0], sides[0], axes[1], sides[1]) != 4)
        return gf_fail(err, "damaged Radiance HDR: the size is missing");
    header->height = strtoll(sides[0], NULL, 10);
    header->width = strtoll(sides[1], NULL, 10);
    if (strcmp(axes[0], "-Y") != 0 || strcmp(axes[1], "+X") != 0)
        header->misread = "turned or flipped rows";
    const uint8_t *rows = memchr(blank + 2, '\n', end - blank - 2);
    if (rows && has_old_runs(rows + 1, end))
        header->misread = "the old run-length coding";
    if (!memmem(in.next, blank - in.next, "FORMAT=", 7))
        header->misread = "no FORMAT line";
    if (memmem(in.next, blank - in.next, "rle_xyze", 8))
        header->misread = "XYZ colours";
    return true;
}

static bool read_ras(gf_input in, gf_opencv_header *header, gf_error *err)
{
    enum { MAGIC, WIDTH, HEIGHT, BITS, LENGTH, TYPE, MAP_TYPE, MAP_LENGTH, FIELDS };
    enum { STANDARD = 1, RGB_MAP = 1 };
    uint8_t fields[FIELDS][4];
    if (!gf_input_read(&in, fields, sizeof fields, err))
        return false;
    header->width = gf_load_be(fields[WIDTH], 4);
    header->height = gf_load_be(fields[HEIGHT], 4);
    const uint32_t bits = gf_load_be(fields[BITS], 4);
    const bool mapped = gf_load_be(fields[MAP_LENGTH], 4) > 0;
    if (gf_load_be(fields[TYPE], 4) > STANDARD)
        header->misread = "run-length coding or RGB order";
    else if (bits != 1 && bits != 8 && bits != 24 && bits != 32)
        header->misread = "other than 1, 8, 24 or 32 bits";
    else if (bits <= 8 && !mapped)
        header->misread = "grey and no palette";
    else if (mapped && (bits > 8 || gf_load_be(fields[MAP_TYPE], 4) != RGB_MAP))
        header->misread = "a colour map that is not a palette";
    return true;
}

bool gf_opencv_read_header(const char *format, const gf_buffer *file, gf_opencv_header *header,
                           gf_error *err)
{
    *header = (gf_opencv_header){.compactness = 1};
    const gf_input in = gf_input_borrow(file->data, file->size);
    if (strcmp(format, "jp2") == 0)
        return read_jp2(in, header, err);
    if (strcmp(format, "hdr") == 0)
        return read_hdr(in, header, err);
    return read_ras(in, header, err);
}
