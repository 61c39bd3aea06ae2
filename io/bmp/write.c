/* The plainest kinds: 24 bits, or 8 with a palette of greys. Rows run upward, so they come last. */
#include "io/bmp/header.h"
#include "io/bytes.h"
#include "io/encoder.h"

enum { HEADERS = GF_BMP_FILE_HEADER + GF_BMP_INFO_HEADER, GRAYS = 256 };

static bool bmp_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const gf_shape shape = writer->shape;
    const int bits = 8 * gf_channels(shape.layout), colors = bits == 8 ? GRAYS : 0;
    const uint32_t start = HEADERS + 4 * colors;
    const uint64_t size = start + gf_bmp_stride(shape.width, bits) * shape.height;
    if (size > UINT32_MAX)
        return gf_fail(err, "%dx%d is too large for BMP, which ends at 4 GiB", shape.width,
                       shape.height);
    uint8_t header[HEADERS + 4 * GRAYS] = {'B', 'M'}, *info = header + GF_BMP_FILE_HEADER;
    gf_store_le(header + 2, 4, (uint32_t)size);
    gf_store_le(header + 10, 4, start);
    gf_store_le(info, 4, GF_BMP_INFO_HEADER);
    gf_store_le(info + 4, 4, shape.width);
    gf_store_le(info + 8, 4, shape.height);
    gf_store_le(info + 12, 4, 1 | bits << 16); /* one plane */
    for (int i = 0; i < colors; i++)
        gf_store_le(header + HEADERS + 4 * i, 4, i * 0x010101);
    return gf_buffer_append(out, header, start, err);
}

static bool bmp_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const gf_shape shape = writer->shape;
    const size_t size = gf_row_bytes(shape);
    const size_t padding = gf_bmp_stride(shape.width, 8 * gf_channels(shape.layout)) - size;
    for (int y = shape.height - 1; y >= 0; y--)
        if (!gf_buffer_append(out, gf_row(&writer->image, y), size, err) ||
            !gf_buffer_append(out, "\0\0", padding, err))
            return false;
    return true;
}

const gf_encoder gf_bmp_encoder = {.begin = bmp_begin, .end = bmp_end};
