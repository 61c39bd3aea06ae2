#include "io/png/chunks.h"

#include "io/isal.h"

/* It covers the type and the data. */
static uint32_t crc_of(const uint8_t *chunk)
{
    return gf_crc32(0, chunk + 4, 4 + gf_png_data_size(chunk));
}

bool gf_png_crc_holds(const uint8_t *chunk)
{
    return crc_of(chunk) == gf_load_be(chunk + GF_PNG_CHUNK_HEADER + gf_png_data_size(chunk), 4);
}

bool gf_png_begin_chunk(gf_buffer *out, const char *type, gf_error *err)
{
    return gf_buffer_append(out, "\0\0\0", 4, err) && gf_buffer_append(out, type, 4, err);
}

bool gf_png_end_chunk(gf_buffer *out, size_t start, gf_error *err)
{
    uint8_t *chunk = out->data + start, crc[4];
    gf_store_be(chunk, 4, out->size - start - GF_PNG_CHUNK_HEADER);
    gf_store_be(crc, 4, crc_of(chunk));
    return gf_buffer_append(out, crc, sizeof crc, err);
}

bool gf_png_append_chunk(gf_buffer *out, const char *type, const void *data, size_t size,
                         gf_error *err)
{
    const size_t start = out->size;
    return gf_png_begin_chunk(out, type, err) && gf_buffer_append(out, data, size, err) &&
           gf_png_end_chunk(out, start, err);
}
