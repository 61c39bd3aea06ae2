/* The plainest kinds: 24 bits, or a palette. Rows run upward, so the file is made at the end. */
#include "io/bmp/header.h"
#include "io/bytes.h"
#include "io/encoder.h"
#include "io/indices.h"

enum { HEADERS = GF_BMP_FILE_HEADER + GF_BMP_INFO_HEADER, ENTRY_BYTES = 4 };

static bool bmp_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    (void)out;
    const gf_shape shape = writer->shape;
    const uint64_t size = gf_bmp_stride(shape.width, 8 * gf_channels(shape.layout)) * shape.height;
    return size <= UINT32_MAX - HEADERS - ENTRY_BYTES * GF_PALETTE_MAX ||
           gf_fail(err, "%dx%d is too large for BMP, which ends at 4 GiB", shape.width,
                   shape.height);
}

/* Grey needs a palette too. Indices beyond a given one are black, as they were in a PNG. */
static void choose_palette(const gf_writer *writer, gf_palette *palette)
{
    const gf_shape shape = writer->shape;
    if (!writer->options.palette) {
        for (int i = 0; shape.layout == GF_GRAY && i < GF_PALETTE_MAX; i++)
            gf_palette_add(palette, (uint8_t[]){i, i, i}, UINT8_MAX);
        return;
    }
    *palette = *writer->options.palette;
    for (int y = 0; y < shape.height; y++)
        while (palette->count <= gf_highest_index(gf_row(&writer->image, y), shape.width))
            gf_palette_add(palette, (uint8_t[3]){0}, UINT8_MAX);
}

static bool append_header(gf_buffer *out, const gf_writer *writer, int bits,
                          const gf_palette *palette, gf_error *err)
{
    const gf_shape shape = writer->shape;
    const gf_resolution r = writer->options.metadata.resolution;
    const double to_metre = r.unit == GF_INCH ? 100 / 2.54 : r.unit == GF_CENTIMETRE ? 100 : 0;
    const uint32_t start = HEADERS + ENTRY_BYTES * palette->count;
    uint8_t header[HEADERS + ENTRY_BYTES * GF_PALETTE_MAX] = {'B', 'M'};
    uint8_t *info = header + GF_BMP_FILE_HEADER;
    gf_store_le(header + 2, 4, (uint32_t)(start + gf_bmp_stride(shape.width, bits) * shape.height));
    gf_store_le(header + 10, 4, start);
    gf_store_le(info, 4, GF_BMP_INFO_HEADER);
    gf_store_le(info + 4, 4, shape.width);
    gf_store_le(info + 8, 4, shape.height);
    gf_store_le(info + 12, 4, 1 | bits << 16); /* one plane */
    gf_store_le(info + 24, 4, (uint32_t)GF_MIN(r.x * to_metre + 0.5, INT32_MAX));
    gf_store_le(info + 28, 4, (uint32_t)GF_MIN(r.y * to_metre + 0.5, INT32_MAX));
    gf_store_le(info + 32, 4, palette->count % GF_PALETTE_MAX); /* 0 means all */
    for (int i = 0; i < palette->count; i++)
        for (int c = 0; c < 3; c++)
            header[HEADERS + ENTRY_BYTES * i + 2 - c] = gf_palette_byte(palette, i, c);
    return gf_buffer_append(out, header, start, err);
}

static bool bmp_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const gf_shape shape = writer->shape;
    gf_palette palette = {0};
    choose_palette(writer, &palette);
    const int fewest = palette.count ? gf_index_bits(palette.count) : 24;
    const int bits = fewest == 2 ? 4 : fewest; /* few programs read 2 */
    const size_t stride = gf_bmp_stride(shape.width, bits);
    if (!append_header(out, writer, bits, &palette, err) ||
        !gf_buffer_reserve(out, stride * shape.height, err))
        return false;
    for (int y = shape.height - 1; y >= 0; y--, out->size += stride) {
        uint8_t *row = out->data + out->size;
        memset(row + stride - 4, 0, 4); /* the padding */
        gf_pack_indices(row, gf_row(&writer->image, y), gf_row_samples(shape), GF_MIN(bits, 8));
    }
    return true;
}

const gf_encoder gf_bmp_encoder = {
    .stores = GF_PART(RESOLUTION) | GF_PART(PALETTE), .begin = bmp_begin, .end = bmp_end};
