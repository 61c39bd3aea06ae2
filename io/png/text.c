#include "io/png/text.h"

#include <ctype.h>
#include <stdio.h>
#define ZLIB_CONST
#include <zlib.h>

#include "io/failure.h"
#include "io/metadata.h"
#include "io/png/chunks.h"

/* What is left of a chunk's data. */
typedef struct rest {
    const uint8_t *data;
    size_t size;
} rest;

bool gf_png_is_text(const uint8_t *chunk)
{
    return gf_png_chunk_is(chunk, "iTXt") || gf_png_chunk_is(chunk, "zTXt") ||
           gf_png_chunk_is(chunk, "tEXt");
}

const char *gf_png_keyword(const uint8_t *chunk)
{
    const char *data = (const char *)chunk + GF_PNG_CHUNK_HEADER;
    return gf_png_is_text(chunk) && memchr(data, '\0', gf_png_data_size(chunk)) ? data : "";
}

static void skip(rest *r, size_t size)
{
    size = GF_MIN(size, r->size);
    r->data += size;
    r->size -= size;
}

static void skip_past(rest *r, int byte)
{
    const uint8_t *found = memchr(r->data, byte, r->size);
    skip(r, found ? (size_t)(found - r->data) + 1 : r->size);
}

/* Leaves `block` empty if the stream is damaged. */
static bool inflate_block(rest r, gf_buffer *block, gf_error *err)
{
    z_stream stream = {.next_in = r.data, .avail_in = r.size};
    int status = inflateInit(&stream);
    bool ok = true;
    for (uint8_t part[16 << 10]; ok && status == Z_OK;) {
        stream.next_out = part;
        stream.avail_out = sizeof part;
        status = inflate(&stream, Z_NO_FLUSH);
        ok = gf_metadata_append(block, part, stream.next_out - part, err);
    }
    inflateEnd(&stream);
    if (status != Z_STREAM_END)
        block->size = 0;
    return ok && (status != Z_MEM_ERROR || gf_fail_no_memory_in(err, "zlib"));
}

bool gf_png_load_text(const uint8_t *chunk, gf_buffer *text, gf_error *err)
{
    rest r = {chunk + GF_PNG_CHUNK_HEADER, gf_png_data_size(chunk)};
    skip_past(&r, '\0');
    bool compressed = !gf_png_chunk_is(chunk, "tEXt");
    if (gf_png_chunk_is(chunk, "iTXt")) {
        compressed = r.size > 0 && *r.data;
        skip(&r, 2);
        skip_past(&r, '\0'); /* the language */
        skip_past(&r, '\0'); /* the keyword in that language */
    } else if (compressed) {
        skip(&r, 1);
    }
    return compressed ? inflate_block(r, text, err) : gf_metadata_append(text, r.data, r.size, err);
}

/* The text is a blank line, a name, a size, and then the digits. */
void gf_png_decode_raw_profile(gf_buffer *text)
{
    rest r = {text->data, text->size};
    for (int line = 0; line < 3 && r.size > 0; line++)
        skip_past(&r, '\n');
    size_t digits = 0;
    for (int byte = 0; r.size > 0; skip(&r, 1)) {
        const int c = tolower(*r.data);
        if (!isxdigit(c))
            continue;
        byte = (byte << 4 | (c <= '9' ? c - '0' : c - 'a' + 10)) & 0xFF;
        text->data[digits++ / 2] = byte;
    }
    text->size = digits / 2;
}

bool gf_png_append_raw_profile(gf_buffer *out, const char *name, const gf_buffer *block,
                               gf_error *err)
{
    enum { BYTES_IN_LINE = 36 };
    char text[96];
    const size_t start = out->size;
    const int length = snprintf(text, sizeof text, GF_PNG_RAW_PROFILE "%s%c\n%s\n%8zu", name, 0,
                                name, block->size);
    bool ok = gf_png_begin_chunk(out, "tEXt", err) && gf_buffer_append(out, text, length, err);
    for (size_t i = 0; ok && i < block->size; i++)
        ok = gf_buffer_append(
            out, text,
            snprintf(text, sizeof text, i % BYTES_IN_LINE ? "%02x" : "\n%02x", block->data[i]),
            err);
    return ok && gf_buffer_append(out, "\n", 1, err) && gf_png_end_chunk(out, start, err);
}
