#include "io/png/metadata.h"

#include <ctype.h>
#include <isa-l/crc.h>
#define ZLIB_CONST
#include <zlib.h>

#include "io/bytes.h"
#include "io/failure.h"
#include "io/png/chunks.h"

/* ImageMagick and Exiv2 store blocks as hexadecimal text, under keywords that start so. */
#define RAW_PROFILE "Raw profile type "

/* What is left of a chunk's data. */
typedef struct rest {
    const uint8_t *data;
    size_t size;
} rest;

static bool is(const char *type, const char *name)
{
    return memcmp(type, name, 4) == 0;
}

static bool is_text(const char *type)
{
    return is(type, "iTXt") || is(type, "zTXt") || is(type, "tEXt");
}

/* The size of a chunk that is carried as it is, or 0 for any other. */
static size_t colour_size(const char *type)
{
    return is(type, "gAMA") || is(type, "cICP") ? 4 : is(type, "cHRM") ? 32 : is(type, "sRGB");
}

bool gf_png_may_be_metadata(const char *type, bool past_pixels)
{
    return is_text(type) || is(type, "eXIf") ||
           (!past_pixels && (is(type, "iCCP") || is(type, "pHYs") || colour_size(type)));
}

typedef enum content { OTHER_TEXT, XMP, RAW_XMP, RAW_EXIF } content;

static content content_of(const uint8_t *chunk)
{
    static const struct {
        const char *keyword;
        content content;
    } known[] = {{GF_PNG_XMP_KEYWORD, XMP},
                 {RAW_PROFILE "xmp", RAW_XMP},
                 {RAW_PROFILE "exif", RAW_EXIF},
                 {RAW_PROFILE "APP1", RAW_EXIF}};
    for (int i = 0; i < GF_COUNT(known); i++) {
        const size_t size = strlen(known[i].keyword) + 1;
        if (gf_load_be(chunk, 4) >= size &&
            memcmp(chunk + GF_PNG_CHUNK_HEADER, known[i].keyword, size) == 0)
            return known[i].content;
    }
    return OTHER_TEXT;
}

bool gf_png_is_metadata(const uint8_t head[static GF_PNG_CHUNK_HEAD])
{
    return !is_text((const char *)head + 4) || content_of(head) != OTHER_TEXT;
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

/* The text is a blank line, a name, a size, and then the digits. */
static void decode_raw_profile(gf_buffer *block)
{
    rest r = {block->data, block->size};
    for (int line = 0; line < 3 && r.size > 0; line++)
        skip_past(&r, '\n');
    size_t digits = 0;
    for (int byte = 0; r.size > 0; skip(&r, 1)) {
        const int c = tolower(*r.data);
        if (!isxdigit(c))
            continue;
        byte = (byte << 4 | (c <= '9' ? c - '0' : c - 'a' + 10)) & 0xFF;
        block->data[digits++ / 2] = byte;
    }
    block->size = digits / 2;
}

/* A block that was tried has memory, even if it proved damaged: no file gets to inflate many. */
static bool is_taken(const gf_buffer *block)
{
    return block->data != NULL;
}

static bool parse_text(const uint8_t *chunk, rest r, gf_metadata *metadata, gf_error *err)
{
    const char *type = (const char *)chunk + 4;
    const content what = content_of(chunk);
    gf_buffer *block = what == RAW_EXIF ? &metadata->exif : &metadata->xmp;
    if (what == OTHER_TEXT || is_taken(block))
        return true;
    skip_past(&r, '\0');
    const bool compressed = is(type, "zTXt") || (is(type, "iTXt") && r.size > 0 && *r.data);
    if (is(type, "iTXt")) {
        skip(&r, 2);
        skip_past(&r, '\0'); /* the language */
        skip_past(&r, '\0'); /* the keyword in that language */
    } else if (compressed) {
        skip(&r, 1);
    }
    if (compressed ? !inflate_block(r, block, err)
                   : !gf_metadata_append(block, r.data, r.size, err))
        return false;
    if (what != XMP)
        decode_raw_profile(block);
    return true;
}

static gf_resolution parse_resolution(const uint8_t *fields)
{
    const double x = gf_load_be(fields, 4), y = gf_load_be(fields + 4, 4);
    return fields[8] == 1 ? (gf_resolution){x / 100, y / 100, GF_CENTIMETRE}
                          : (gf_resolution){x, y, GF_NO_UNIT};
}

static bool has_chunk(const gf_buffer *chunks, const char *type)
{
    for (size_t at = 0; at < chunks->size;
         at += gf_load_be(chunks->data + at, 4) + GF_PNG_CHUNK_FRAME)
        if (is(type, (const char *)chunks->data + at + 4))
            return true;
    return false;
}

bool gf_png_parse_metadata(const uint8_t *chunk, gf_metadata *metadata, gf_error *err)
{
    const char *type = (const char *)chunk + 4;
    rest r = {chunk + GF_PNG_CHUNK_HEADER, gf_load_be(chunk, 4)};
    if (crc32_gzip_refl(0, chunk + 4, r.size + 4) != gf_load_be(r.data + r.size, 4))
        return true;
    if (is_text(type))
        return parse_text(chunk, r, metadata, err);
    if (is(type, "eXIf") && !is_taken(&metadata->exif))
        return gf_metadata_append(&metadata->exif, r.data, r.size, err);
    if (is(type, "iCCP") && !is_taken(&metadata->icc)) {
        skip_past(&r, '\0'); /* its name */
        skip(&r, 1);
        return inflate_block(r, &metadata->icc, err);
    }
    if (is(type, "pHYs") && r.size == 9 && metadata->resolution.x == 0)
        metadata->resolution = parse_resolution(r.data);
    return r.size == 0 || r.size != colour_size(type) || has_chunk(&metadata->png_colour, type) ||
           gf_buffer_append(&metadata->png_colour, chunk, r.size + GF_PNG_CHUNK_FRAME, err);
}
