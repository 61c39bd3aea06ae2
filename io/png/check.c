/* libdeflate cannot stream, but it inflates screenshots in two thirds of ISA-L's time. */
#include "io/png/check.h"

#include <libdeflate.h>

#include "io/png/filter.h"
#include "io/png/pixel_stream.h"

enum { MAX_BYTES = 64 << 20, GATHER_STEP = 256 << 10 };
enum { CRC_BYTES = GF_PNG_CHUNK_FRAME - GF_PNG_CHUNK_HEADER };

typedef struct header {
    uint8_t signature[GF_PNG_SIGNATURE_BYTES], chunk[GF_PNG_CHUNK_HEADER], width[4], height[4];
    uint8_t bits, type, compression, filtering, interlace, crc[CRC_BYTES];
} header;

/* Whether the file stores rows just as the shape has them. */
static bool is_plain(const header *h, gf_shape shape)
{
    return gf_png_chunk_is(h->chunk, "IHDR") && h->type == gf_png_color_type(shape.layout) &&
           !h->interlace && h->bits == 8 * gf_sample_bytes(shape.depth);
}

static gf_png_stream *open_stream(gf_input *in, gf_shape shape, gf_error *err)
{
    header h;
    if (!gf_input_read(in, &h, sizeof h, err) || !is_plain(&h, shape))
        return NULL;
    for (uint8_t chunk[GF_PNG_CHUNK_HEADER]; gf_input_read(in, chunk, sizeof chunk, err);) {
        if (gf_png_chunk_is(chunk, "IDAT"))
            return gf_png_stream_open(in, chunk, err);
        if (!gf_input_read(in, NULL, gf_png_data_size(chunk) + CRC_BYTES, err))
            break;
    }
    return NULL;
}

static bool gather(gf_png_stream *stream, gf_buffer *packed, gf_error *err)
{
    for (size_t size = GATHER_STEP; size == GATHER_STEP; packed->size += size)
        if (packed->size > MAX_BYTES || !gf_buffer_reserve(packed, GATHER_STEP, err) ||
            !gf_png_stream_gather(stream, packed->data + packed->size, GATHER_STEP, &size, err))
            return false;
    return gf_png_stream_skip_to_end(stream, err);
}

static bool inflates(const gf_buffer *packed, size_t stride, size_t size, gf_error *err)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    uint8_t *rows = gf_alloc(size, err);
    bool ok = inflater && rows &&
              libdeflate_zlib_decompress(inflater, packed->data, packed->size, rows, size, NULL) ==
                  LIBDEFLATE_SUCCESS;
    for (size_t at = 0; ok && at < size; at += stride)
        ok = rows[at] < GF_PNG_FILTER_COUNT;
    free(rows);
    libdeflate_free_decompressor(inflater);
    return ok;
}

bool gf_png_rows_are_sound(const char *path, gf_shape shape)
{
    const size_t stride = gf_row_bytes(shape) + 1, size = stride * shape.height;
    if (size > MAX_BYTES)
        return false;
    gf_error ignored;
    gf_input in;
    gf_buffer packed = {0};
    gf_png_stream *stream =
        gf_input_open(&in, path, &ignored) ? open_stream(&in, shape, &ignored) : NULL;
    const bool sound =
        stream && gather(stream, &packed, &ignored) && inflates(&packed, stride, size, &ignored);
    gf_buffer_free(&packed);
    free(stream);
    gf_input_close(&in);
    return sound;
}
