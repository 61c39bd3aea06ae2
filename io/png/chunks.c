#include "io/png/chunks.h"

#include <isa-l/crc.h>
#include <math.h>
#include <zlib.h>

#include "io/bytes.h"
#include "io/failure.h"

bool gf_png_begin_chunk(gf_buffer *out, const char *type, gf_error *err)
{
    return gf_buffer_append(out, "\0\0\0", 4, err) && gf_buffer_append(out, type, 4, err);
}

bool gf_png_end_chunk(gf_buffer *out, size_t start, gf_error *err)
{
    uint8_t *chunk = out->data + start, crc[4];
    const size_t size = out->size - start - GF_PNG_CHUNK_HEADER;
    gf_store_be(chunk, 4, size);
    gf_store_be(crc, 4, crc32_gzip_refl(0, chunk + 4, size + 4));
    return gf_buffer_append(out, crc, sizeof crc, err);
}

bool gf_png_append_chunk(gf_buffer *out, const char *type, const void *data, size_t size,
                         gf_error *err)
{
    const size_t start = out->size;
    return gf_png_begin_chunk(out, type, err) && gf_buffer_append(out, data, size, err) &&
           gf_png_end_chunk(out, start, err);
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
        size = gf_load_be(chunk, 4) + GF_PNG_CHUNK_FRAME;
        const bool outranked = metadata->icc.size && memcmp(chunk + 4, "sRGB", 4) == 0;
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
    static const char fields[] = GF_PNG_XMP_KEYWORD "\0\0\0\0";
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
