#include "io/png/metadata.h"

#include <limits.h>

#include <math.h>
#include <zlib.h>

#include "io/failure.h"
#include "io/indices.h"
#include "io/metadata/iptc.h"
#include "io/metadata/words.h"
#include "io/png/chunks.h"
#include "io/png/text.h"

#define XMP_KEYWORD "XML:com.adobe.xmp"

static bool is_one_of(const uint8_t *chunk, const char *types)
{
    const char type[5] = {(char)chunk[4], (char)chunk[5], (char)chunk[6], (char)chunk[7]};
    return gf_has_word(types, type);
}

/* Apple's iDOT only tells where the pixels may be split. */
bool gf_png_is_metadata(const uint8_t *chunk)
{
    return !is_one_of(chunk, "IHDR PLTE tRNS IDAT IEND acTL fcTL fdAT iDOT");
}

const uint8_t *gf_png_next_chunk(const gf_buffer *chunks, const uint8_t *chunk)
{
    const size_t at =
        chunk ? chunk - chunks->data + gf_png_data_size(chunk) + GF_PNG_CHUNK_FRAME : 0;
    return at < chunks->size ? chunks->data + at : NULL;
}

static bool copy_chunk(gf_buffer *out, const uint8_t *chunk, gf_error *err)
{
    return gf_buffer_append(out, chunk, gf_png_data_size(chunk) + GF_PNG_CHUNK_FRAME, err);
}

static bool omit(gf_metadata *metadata, const uint8_t *chunk)
{
    gf_metadata_omit(metadata, "a chunk of type %.4s", (const char *)chunk + 4);
    return true;
}

/* A block that was tried has memory, even if it proved damaged: no file gets to inflate many. */
static bool parse_block(const uint8_t *chunk, gf_buffer *block, gf_metadata *metadata,
                        gf_error *err)
{
    if (block->data)
        return omit(metadata, chunk);
    const bool ok =
        gf_png_chunk_is(chunk, "eXIf")
            ? gf_metadata_append(block, chunk + GF_PNG_CHUNK_HEADER, gf_png_data_size(chunk), err)
            : gf_png_load_text(chunk, block, err);
    if (ok && strncmp(gf_png_keyword(chunk), GF_PNG_RAW_PROFILE, strlen(GF_PNG_RAW_PROFILE)) == 0)
        gf_png_decode_raw_profile(block);
    return ok && (block->size > 0 || omit(metadata, chunk));
}

/* ImageMagick writes the record, and Photoshop's resources with a copy of it. A third is ignored.
 */
static bool parse_iptc(const uint8_t *chunk, gf_png_parser *parser, gf_error *err)
{
    gf_buffer block = {0};
    if (parser->iptc_chunks++ >= 2)
        return omit(parser->metadata, chunk);
    const bool ok = parse_block(chunk, &block, parser->metadata, err) &&
                    gf_iptc_add(parser->metadata, block.data, block.size, err);
    gf_buffer_free(&block);
    return ok;
}

static gf_resolution parse_resolution(const uint8_t *fields)
{
    const double x = gf_load_be(fields, 4), y = gf_load_be(fields + 4, 4);
    return fields[8] == 1 ? (gf_resolution){x / 100, y / 100, GF_CENTIMETRE}
                          : (gf_resolution){x, y, GF_NO_UNIT};
}

const uint8_t *gf_png_find_chunk(const gf_buffer *chunks, const char *type)
{
    const uint8_t *chunk = NULL;
    while ((chunk = gf_png_next_chunk(chunks, chunk)) && !gf_png_chunk_is(chunk, type))
        continue;
    return chunk;
}

static bool parse_colour(const uint8_t *chunk, gf_metadata *metadata, gf_error *err)
{
    const size_t size = gf_png_chunk_is(chunk, "cHRM")   ? 32
                        : gf_png_chunk_is(chunk, "sRGB") ? 1
                                                         : 4;
    if (gf_png_data_size(chunk) != size ||
        gf_png_find_chunk(&metadata->png_colour, (const char *)chunk + 4))
        return omit(metadata, chunk);
    return copy_chunk(&metadata->png_colour, chunk, err);
}

/* An sBIT chunk in which every bit is significant. */
static bool says_nothing(const uint8_t *chunk, int bits)
{
    bool full = gf_png_chunk_is(chunk, "sBIT");
    for (size_t i = 0; full && i < gf_png_data_size(chunk); i++)
        full = chunk[GF_PNG_CHUNK_HEADER + i] >= bits;
    return full;
}

/* A small last letter means that a chunk does not depend on the pixels. */
static bool parse_other(const uint8_t *chunk, gf_metadata *metadata, gf_error *err)
{
    const bool copyable = (chunk[4] & chunk[7] & 0x20) || is_one_of(chunk, "tIME bKGD");
    const bool fits = metadata->png_chunks.size + gf_png_data_size(chunk) < GF_METADATA_LIMIT;
    return copyable && fits ? copy_chunk(&metadata->png_chunks, chunk, err) : omit(metadata, chunk);
}

bool gf_png_parse_metadata(gf_png_parser *parser, const uint8_t *chunk, gf_error *err)
{
    gf_metadata *metadata = parser->metadata;
    const char *keyword = gf_png_keyword(chunk);
    const size_t prefix = strlen(GF_PNG_RAW_PROFILE);
    const char *raw = strncmp(keyword, GF_PNG_RAW_PROFILE, prefix) == 0 ? keyword + prefix : "";
    if (!gf_png_crc_holds(chunk) ||
        (parser->past_pixels && is_one_of(chunk, "iCCP gAMA cHRM sRGB cICP pHYs bKGD")))
        return omit(metadata, chunk);
    if (gf_png_chunk_is(chunk, "eXIf") || gf_has_word("exif APP1", raw))
        return parse_block(chunk, &metadata->exif, metadata, err);
    if (strcmp(keyword, XMP_KEYWORD) == 0 || strcmp(raw, "xmp") == 0)
        return parse_block(chunk, &metadata->xmp, metadata, err);
    if (gf_has_word("iptc 8bim", raw))
        return parse_iptc(chunk, parser, err);
    if (gf_png_chunk_is(chunk, "iCCP"))
        return parse_block(chunk, &metadata->icc, metadata, err);
    if (is_one_of(chunk, "gAMA cHRM sRGB cICP"))
        return parse_colour(chunk, metadata, err);
    if (!gf_png_chunk_is(chunk, "pHYs"))
        return says_nothing(chunk, parser->bits) || parse_other(chunk, metadata, err);
    if (gf_png_data_size(chunk) != 9 || metadata->resolution.x != 0)
        return omit(metadata, chunk);
    metadata->resolution = parse_resolution(chunk + GF_PNG_CHUNK_HEADER);
    return true;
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

static bool copy_chunks(gf_buffer *out, const gf_buffer *chunks, const char *except, gf_error *err)
{
    for (const uint8_t *chunk = NULL; (chunk = gf_png_next_chunk(chunks, chunk));)
        if (!is_one_of(chunk, except) && !copy_chunk(out, chunk, err))
            return false;
    return true;
}

/* A file may not have both a profile and an sRGB chunk. */
static bool append_colour(gf_buffer *out, const gf_metadata *metadata, gf_error *err)
{
    const bool embeds = metadata->icc.size && metadata->origin < GF_PROFILE_FROM_CHUNKS;
    return copy_chunks(out, &metadata->png_colour, embeds ? "sRGB" : "", err) &&
           (!embeds || append_profile(out, &metadata->icc, err));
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
           (!metadata->xmp.size || append_xmp(out, &metadata->xmp, err)) &&
           (!metadata->iptc.size || gf_png_append_raw_profile(out, "iptc", &metadata->iptc, err)) &&
           copy_chunks(out, &metadata->png_chunks, "bKGD", err);
}

static uint8_t nearest_entry(const gf_palette *palette, const uint8_t *rgb16)
{
    int nearest = 0, least = INT_MAX;
    for (int i = 0; i < palette->count; i++) {
        int distance = 0;
        for (int c = 0; c < 3; c++)
            distance += abs(gf_palette_byte(palette, i, c) - rgb16[2 * c + 1]);
        nearest = distance < least ? i : nearest;
        least = GF_MIN(least, distance);
    }
    return (uint8_t)nearest;
}

static bool fits(const uint8_t *chunk, size_t size, int bits)
{
    bool suits = chunk && gf_png_data_size(chunk) == size;
    for (size_t at = 0; suits && size > 1 && at < size; at += 2)
        suits = gf_load_be(chunk + GF_PNG_CHUNK_HEADER + at, 2) >> bits == 0;
    return suits;
}

bool gf_png_append_background(gf_buffer *out, const gf_metadata *metadata, int bits, int color_type,
                              const gf_palette *new_palette, gf_error *err)
{
    const uint8_t *chunk = gf_png_find_chunk(&metadata->png_chunks, "bKGD");
    const size_t size = color_type == GF_PNG_INDEXED ? 1 : color_type & 2 ? 6 : 2;
    if (!new_palette && fits(chunk, size, bits))
        return copy_chunk(out, chunk, err);
    if (new_palette ? !fits(chunk, 6, 8) : size != 2 || !fits(chunk, 2, 8))
        return true;
    const uint8_t *data = chunk + GF_PNG_CHUNK_HEADER;
    const uint8_t nearest[2] = {0, new_palette ? nearest_entry(new_palette, data)
                                               : data[1] >> (8 - bits)};
    return gf_png_append_chunk(out, "bKGD", nearest + 2 - size, size, err);
}
