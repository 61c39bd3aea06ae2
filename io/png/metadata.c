#include "io/png/metadata.h"

#include <ctype.h>
#include <math.h>
#define ZLIB_CONST
#include <zlib.h>

#include "io/bytes.h"
#include "io/failure.h"
#include "io/png/chunks.h"

#define XMP_KEYWORD "XML:com.adobe.xmp"

/* ImageMagick and Exiv2 store blocks as hexadecimal text, under keywords that start so. */
#define RAW_PROFILE "Raw profile type "

/* What is left of a chunk's data. */
typedef struct rest {
    const uint8_t *data;
    size_t size;
} rest;

static bool is_text(const uint8_t *chunk)
{
    return gf_png_chunk_is(chunk, "iTXt") || gf_png_chunk_is(chunk, "zTXt") ||
           gf_png_chunk_is(chunk, "tEXt");
}

/* The size of a chunk that is carried as it is, or 0 for any other. */
static size_t colour_size(const uint8_t *chunk)
{
    if (gf_png_chunk_is(chunk, "gAMA") || gf_png_chunk_is(chunk, "cICP"))
        return 4;
    return gf_png_chunk_is(chunk, "cHRM") ? 32 : gf_png_chunk_is(chunk, "sRGB") ? 1 : 0;
}

bool gf_png_may_be_metadata(const uint8_t *chunk, bool past_pixels)
{
    return is_text(chunk) || gf_png_chunk_is(chunk, "eXIf") ||
           (!past_pixels && (gf_png_chunk_is(chunk, "iCCP") || gf_png_chunk_is(chunk, "pHYs") ||
                             colour_size(chunk)));
}

typedef enum content { OTHER_TEXT, XMP, RAW_XMP, RAW_EXIF } content;

static content content_of(const uint8_t *chunk)
{
    static const struct {
        const char *keyword;
        content content;
    } known[] = {{XMP_KEYWORD, XMP},
                 {RAW_PROFILE "xmp", RAW_XMP},
                 {RAW_PROFILE "exif", RAW_EXIF},
                 {RAW_PROFILE "APP1", RAW_EXIF}};
    for (int i = 0; i < GF_COUNT(known); i++) {
        const size_t size = strlen(known[i].keyword) + 1;
        if (gf_png_data_size(chunk) >= size &&
            memcmp(chunk + GF_PNG_CHUNK_HEADER, known[i].keyword, size) == 0)
            return known[i].content;
    }
    return OTHER_TEXT;
}

bool gf_png_is_metadata(const uint8_t head[static GF_PNG_CHUNK_HEAD])
{
    return !is_text(head) || content_of(head) != OTHER_TEXT;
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
    const content what = content_of(chunk);
    gf_buffer *block = what == RAW_EXIF ? &metadata->exif : &metadata->xmp;
    if (what == OTHER_TEXT || is_taken(block))
        return true;
    skip_past(&r, '\0');
    const bool compressed =
        gf_png_chunk_is(chunk, "zTXt") || (gf_png_chunk_is(chunk, "iTXt") && r.size > 0 && *r.data);
    if (gf_png_chunk_is(chunk, "iTXt")) {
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

static bool has_type_of(const gf_buffer *chunks, const uint8_t *other)
{
    for (size_t at = 0; at < chunks->size;
         at += gf_png_data_size(chunks->data + at) + GF_PNG_CHUNK_FRAME)
        if (gf_png_chunk_is(chunks->data + at, (const char *)other + 4))
            return true;
    return false;
}

bool gf_png_parse_metadata(const uint8_t *chunk, gf_metadata *metadata, gf_error *err)
{
    rest r = {chunk + GF_PNG_CHUNK_HEADER, gf_png_data_size(chunk)};
    if (!gf_png_crc_holds(chunk))
        return true;
    if (is_text(chunk))
        return parse_text(chunk, r, metadata, err);
    if (gf_png_chunk_is(chunk, "eXIf") && !is_taken(&metadata->exif))
        return gf_metadata_append(&metadata->exif, r.data, r.size, err);
    if (gf_png_chunk_is(chunk, "iCCP") && !is_taken(&metadata->icc)) {
        skip_past(&r, '\0'); /* its name */
        skip(&r, 1);
        return inflate_block(r, &metadata->icc, err);
    }
    if (gf_png_chunk_is(chunk, "pHYs") && r.size == 9 && metadata->resolution.x == 0)
        metadata->resolution = parse_resolution(r.data);
    return r.size == 0 || r.size != colour_size(chunk) ||
           has_type_of(&metadata->png_colour, chunk) ||
           gf_buffer_append(&metadata->png_colour, chunk, r.size + GF_PNG_CHUNK_FRAME, err);
}

static bool append_profile(gf_buffer *out, const gf_buffer *icc, gf_error *err)
{
    static const char name_and_method[] = "ICC profile\0";
    const size_t start = out->size;
    uLongf size = compressBound(icc->size);
    if (!gf_png_begin_chunk(out, "iCCP", err) ||
        !gf_buffer_append(out, name_and_method, sizeof name_and_method, err) ||
        !gf_buffer_reserve(out, size, err))
        return false;
    if (compress2(out->data + out->size, &size, icc->data, icc->size, Z_BEST_SPEED) != Z_OK)
        return gf_fail_no_memory_in(err, "zlib");
    out->size += size;
    return gf_png_end_chunk(out, start, err);
}

/* A file may not have both a profile and an sRGB chunk. */
static bool append_colour(gf_buffer *out, const gf_metadata *metadata, gf_error *err)
{
    const gf_buffer *chunks = &metadata->png_colour;
    for (size_t at = 0, size; at < chunks->size; at += size) {
        const uint8_t *chunk = chunks->data + at;
        size = gf_png_data_size(chunk) + GF_PNG_CHUNK_FRAME;
        const bool outranked = metadata->icc.size && gf_png_chunk_is(chunk, "sRGB");
        if (!outranked && !gf_buffer_append(out, chunk, size, err))
            return false;
    }
    return !metadata->icc.size || append_profile(out, &metadata->icc, err);
}

static bool append_resolution(gf_buffer *out, gf_resolution r, gf_error *err)
{
    const bool fraction = r.x != round(r.x) || r.y != round(r.y);
    const double scale = r.unit == GF_INCH         ? 100 / 2.54
                         : r.unit == GF_CENTIMETRE ? 100
                         : fraction                ? 1e6 / GF_MAX(r.x, r.y)
                                                   : 1;
    uint8_t fields[9] = {[8] = r.unit != GF_NO_UNIT}; /* to the metre, if there is a unit */
    gf_store_be(fields, 4, (uint32_t)GF_CLAMP(round(r.x * scale), 1, INT32_MAX));
    gf_store_be(fields + 4, 4, (uint32_t)GF_CLAMP(round(r.y * scale), 1, INT32_MAX));
    return gf_png_append_chunk(out, "pHYs", fields, sizeof fields, err);
}

static bool append_xmp(gf_buffer *out, const gf_buffer *xmp, gf_error *err)
{
    /* Uncompressed, in no language, and with no translation of the keyword. */
    static const char fields[] = XMP_KEYWORD "\0\0\0\0";
    const size_t start = out->size;
    return gf_png_begin_chunk(out, "iTXt", err) &&
           gf_buffer_append(out, fields, sizeof fields, err) &&
           gf_buffer_append(out, xmp->data, xmp->size, err) && gf_png_end_chunk(out, start, err);
}

bool gf_png_append_metadata(gf_buffer *out, const gf_metadata *metadata, gf_error *err)
{
    const gf_buffer *exif = &metadata->exif;
    return append_colour(out, metadata, err) &&
           (metadata->resolution.x == 0 || append_resolution(out, metadata->resolution, err)) &&
           (!exif->size || gf_png_append_chunk(out, "eXIf", exif->data, exif->size, err)) &&
           (!metadata->xmp.size || append_xmp(out, &metadata->xmp, err));
}
