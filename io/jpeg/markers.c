#include "io/jpeg/markers.h"

#include <math.h>

#include "io/bytes.h"
#include "io/metadata/xmp.h"

enum { APP0 = 0xE0, HEADER_BYTES = 4, MAX_PAYLOAD = UINT16_MAX - 2, MAX_PROFILE_PARTS = 255 };

/*
 * After its signature, a part of a profile has its number, from 1, and their count. A part of an
 * XMP extension has the digest and size of the whole, and its own offset.
 */
enum { PROFILE_FIELDS = 2, EXTENSION_FIELDS = GF_XMP_DIGEST_BYTES + 8 };

typedef struct kind {
    int marker;
    const char *signature;
    size_t size; /* with the NUL that ends it */
} kind;

#define SIGNATURE(text) text, sizeof(text)
static const kind jfif_kind = {APP0, SIGNATURE("JFIF")};
static const kind exif_kind = {GF_JPEG_APP1, SIGNATURE("Exif")};
static const kind xmp_kind = {GF_JPEG_APP1, SIGNATURE("http://ns.adobe.com/xap/1.0/")};
static const kind extension_kind = {GF_JPEG_APP1, SIGNATURE("http://ns.adobe.com/xmp/extension/")};
static const kind profile_kind = {GF_JPEG_APP2, SIGNATURE("ICC_PROFILE")};

/* What follows a segment's signature. All zero is before the first. */
typedef struct segment {
    const uint8_t *data;
    size_t size, next;
} segment;

/* Moves on to the next of a kind that has at least `least` bytes. */
static bool advance(const gf_buffer *segments, const kind *k, size_t least, segment *s)
{
    while (s->next < segments->size) {
        const uint8_t *start = segments->data + s->next;
        const size_t size = gf_load_be(start + 2, 2) - 2;
        s->next += HEADER_BYTES + size;
        if (start[1] == k->marker && size >= k->size + least &&
            memcmp(start + HEADER_BYTES, k->signature, k->size) == 0) {
            s->data = start + HEADER_BYTES + k->size;
            s->size = size - k->size;
            return true;
        }
    }
    return false;
}

/* A block too long for one segment runs on in the next, where a second block would start anew. */
static bool parse_exif(const gf_buffer *segments, gf_buffer *exif, gf_error *err)
{
    for (segment s = {0}; advance(segments, &exif_kind, 2, &s);) {
        const bool anew = s.size > 4 && (memcmp(s.data + 1, "II*\0", 4) == 0 ||
                                         memcmp(s.data + 1, "MM\0*", 4) == 0);
        if (anew && exif->size > 0)
            break;
        if ((anew || exif->size > 0) && !gf_metadata_append(exif, s.data + 1, s.size - 1, err))
            return false;
    }
    return true;
}

static bool parse_profile(const gf_buffer *segments, gf_buffer *icc, gf_error *err)
{
    segment parts[MAX_PROFILE_PARTS + 1] = {0};
    for (segment s = {0}; advance(segments, &profile_kind, PROFILE_FIELDS, &s);)
        if (!parts[s.data[0]].data)
            parts[s.data[0]] = s;
    /* Some writers count from 0, or miscount. The profile's own size tells whether it is whole. */
    for (int i = !parts[0].data; i < GF_COUNT(parts) && parts[i].data; i++)
        if (!gf_metadata_append(icc, parts[i].data + PROFILE_FIELDS, parts[i].size - PROFILE_FIELDS,
                                err))
            return false;
    return true;
}

/* Parts may come in any order. `extension` is left empty unless they add up. */
static bool gather_extension(const gf_buffer *segments, const char *digest, gf_buffer *extension,
                             gf_error *err)
{
    size_t gathered = 0;
    for (segment s = {0}; advance(segments, &extension_kind, EXTENSION_FIELDS + 1, &s);) {
        const size_t total = gf_load_be(s.data + GF_XMP_DIGEST_BYTES, 4);
        const size_t offset = gf_load_be(s.data + GF_XMP_DIGEST_BYTES + 4, 4);
        const size_t size = s.size - EXTENSION_FIELDS;
        if (memcmp(s.data, digest, GF_XMP_DIGEST_BYTES) != 0 || total > segments->size ||
            offset + size > total || (extension->size && total != extension->size))
            continue;
        if (!extension->size) {
            if (!gf_buffer_reserve(extension, total, err))
                return false;
            memset(extension->data, ' ', extension->size = total);
        }
        memcpy(extension->data + offset, s.data + EXTENSION_FIELDS, size);
        gathered += size;
    }
    if (gathered < extension->size)
        extension->size = 0;
    return true;
}

static bool parse_xmp(const gf_buffer *segments, gf_buffer *xmp, gf_error *err)
{
    segment s = {0};
    if (advance(segments, &xmp_kind, 1, &s) && !gf_metadata_append(xmp, s.data, s.size, err))
        return false;
    const char *digest = gf_xmp_extension_digest(xmp);
    gf_buffer extension = {0};
    const bool ok = !digest || (gather_extension(segments, digest, &extension, err) &&
                                gf_xmp_join(xmp, &extension, err));
    gf_buffer_free(&extension);
    return ok;
}

bool gf_jpeg_parse_metadata(const gf_buffer *segments, gf_resolution jfif, gf_metadata *metadata,
                            gf_error *err)
{
    /* Square pixels of no size are what JFIF says when it has nothing to say. */
    if (jfif.unit != GF_NO_UNIT || jfif.x != jfif.y)
        metadata->resolution = jfif;
    return parse_exif(segments, &metadata->exif, err) &&
           parse_profile(segments, &metadata->icc, err) && parse_xmp(segments, &metadata->xmp, err);
}

static size_t room_in(const kind *k, size_t fields)
{
    return MAX_PAYLOAD - k->size - fields;
}

/* As much of `block`, from `offset`, as fits after the signature and the fields. */
static bool append_segment(gf_buffer *out, const kind *k, const void *fields, size_t fields_size,
                           const gf_buffer *block, size_t offset, gf_error *err)
{
    const size_t size = GF_MIN(block->size - offset, room_in(k, fields_size));
    uint8_t header[HEADER_BYTES] = {0xFF, k->marker};
    gf_store_be(header + 2, 2, 2 + k->size + fields_size + size);
    return gf_buffer_append(out, header, sizeof header, err) &&
           gf_buffer_append(out, k->signature, k->size, err) &&
           gf_buffer_append(out, fields, fields_size, err) &&
           (size == 0 || gf_buffer_append(out, block->data + offset, size, err));
}

static double whole(double density)
{
    return GF_CLAMP(round(density), 1, UINT16_MAX);
}

static double rounding_error(gf_resolution r)
{
    return fabs(whole(r.x) / r.x - 1) + fabs(whole(r.y) / r.y - 1);
}

/* JFIF's densities are integers, so PNG's 118.11 to the centimetre is better said as 300 dpi. */
static gf_resolution jfif_resolution(gf_resolution r)
{
    if (r.x == 0)
        return (gf_resolution){1, 1, GF_NO_UNIT};
    const double scale = r.unit == GF_CENTIMETRE ? 2.54
                         : r.unit == GF_INCH     ? 1 / 2.54
                                                 : UINT16_MAX / GF_MAX(r.x, r.y);
    const gf_unit unit = r.unit == GF_CENTIMETRE ? GF_INCH
                         : r.unit == GF_INCH     ? GF_CENTIMETRE
                                                 : GF_NO_UNIT;
    const gf_resolution other = {r.x * scale, r.y * scale, unit};
    return rounding_error(other) < rounding_error(r) ? other : r;
}

static bool append_jfif(gf_buffer *out, gf_resolution resolution, gf_error *err)
{
    const gf_resolution r = jfif_resolution(resolution);
    uint8_t fields[9] = {1, 1, r.unit}; /* version, unit, densities, and no thumbnail */
    gf_store_be(fields + 3, 2, (uint32_t)whole(r.x));
    gf_store_be(fields + 5, 2, (uint32_t)whole(r.y));
    return append_segment(out, &jfif_kind, fields, sizeof fields, &(gf_buffer){0}, 0, err);
}

static bool append_exif(gf_buffer *out, const gf_buffer *exif, gf_error *err)
{
    for (size_t at = 0; at < exif->size; at += room_in(&exif_kind, 1))
        if (!append_segment(out, &exif_kind, "", 1, exif, at, err))
            return false;
    return true;
}

static bool append_profile(gf_buffer *out, const gf_buffer *icc, gf_error *err)
{
    const size_t room = room_in(&profile_kind, PROFILE_FIELDS), count = GF_DIV_UP(icc->size, room);
    if (count > MAX_PROFILE_PARTS)
        return gf_fail(err, "the colour profile is too large for JPEG; --srgb converts from it");
    for (size_t i = 0; i < count; i++)
        if (!append_segment(out, &profile_kind, (uint8_t[]){i + 1, count}, PROFILE_FIELDS, icc,
                            i * room, err))
            return false;
    return true;
}

static bool append_extension(gf_buffer *out, const gf_xmp_parts *parts, gf_error *err)
{
    const gf_buffer *extension = &parts->extension;
    uint8_t fields[EXTENSION_FIELDS];
    memcpy(fields, parts->digest, GF_XMP_DIGEST_BYTES);
    gf_store_be(fields + GF_XMP_DIGEST_BYTES, 4, extension->size);
    for (size_t at = 0; at < extension->size; at += room_in(&extension_kind, sizeof fields)) {
        gf_store_be(fields + GF_XMP_DIGEST_BYTES + 4, 4, at);
        if (!append_segment(out, &extension_kind, fields, sizeof fields, extension, at, err))
            return false;
    }
    return true;
}

static bool append_xmp(gf_buffer *out, const gf_buffer *xmp, gf_error *err)
{
    gf_xmp_parts parts = {0};
    const bool ok =
        xmp->size == 0 || (gf_xmp_split(xmp, room_in(&xmp_kind, 0), &parts, err) &&
                           append_segment(out, &xmp_kind, NULL, 0, &parts.main, 0, err) &&
                           append_extension(out, &parts, err));
    gf_buffer_free(&parts.main);
    gf_buffer_free(&parts.extension);
    return ok;
}

bool gf_jpeg_append_metadata(gf_buffer *out, const gf_metadata *metadata, gf_error *err)
{
    return append_jfif(out, metadata->resolution, err) && append_exif(out, &metadata->exif, err) &&
           append_xmp(out, &metadata->xmp, err) && append_profile(out, &metadata->icc, err);
}
