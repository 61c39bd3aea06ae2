#include "io/jpeg/markers.h"

#include <math.h>

#include "io/bytes.h"
#include "io/jpeg/gain_map.h"
#include "io/metadata/extended_xmp.h"
#include "io/metadata/iptc.h"

enum {
    APP0 = 0xE0,
    APP13 = 0xED,
    HEADER_BYTES = 4,
    MAX_PAYLOAD = UINT16_MAX - 2,
    MAX_PROFILE_PARTS = 255
};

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
static const kind photoshop_kind = {APP13, SIGNATURE("Photoshop 3.0")};

/* These only announce images that follow the file's end, so they are never copied; see gain_map.h.
 */
static const kind index_kind = {GF_JPEG_APP2, SIGNATURE("MPF")};
static const kind gain_map_kind = {GF_JPEG_APP2, SIGNATURE(GF_ISO_GAIN_MAP)};

static const kind flashpix_kind = {GF_JPEG_APP2, SIGNATURE("FPXR")};

/* What follows a segment's signature. All zero is before the first. */
typedef struct segment {
    const uint8_t *data;
    size_t size, next;
} segment;

static size_t whole_size(const uint8_t *start)
{
    return 2 + gf_load_be(start + 2, 2);
}

static bool is_of(const uint8_t *start, const kind *k, size_t least)
{
    return start[1] == k->marker && whole_size(start) >= HEADER_BYTES + k->size + least &&
           memcmp(start + HEADER_BYTES, k->signature, k->size) == 0;
}

/* Moves on to the next of a kind that has at least `least` bytes. */
static bool advance(const gf_buffer *segments, const kind *k, size_t least, segment *s)
{
    while (s->next < segments->size) {
        const uint8_t *start = segments->data + s->next;
        s->next += whole_size(start);
        if (is_of(start, k, least)) {
            s->data = start + HEADER_BYTES + k->size;
            s->size = whole_size(start) - HEADER_BYTES - k->size;
            return true;
        }
    }
    return false;
}

/* A block too long for one segment runs on in the next, where a second block would start anew. */
static bool parse_exif(const gf_buffer *segments, gf_metadata *metadata, gf_error *err)
{
    gf_buffer *exif = &metadata->exif;
    for (segment s = {0}; advance(segments, &exif_kind, 2, &s);) {
        const bool anew = s.size > 4 && (memcmp(s.data + 1, "II*\0", 4) == 0 ||
                                         memcmp(s.data + 1, "MM\0*", 4) == 0);
        if (anew == (exif->size > 0))
            gf_metadata_omit(metadata, anew ? "a second EXIF block" : "damaged EXIF");
        if (anew && exif->size > 0)
            break;
        if ((anew || exif->size > 0) && !gf_metadata_append(exif, s.data + 1, s.size - 1, err))
            return false;
    }
    return true;
}

static bool parse_profile(const gf_buffer *segments, gf_metadata *metadata, gf_error *err)
{
    segment parts[MAX_PROFILE_PARTS + 1] = {0};
    int unused = 0;
    for (segment s = {0}; advance(segments, &profile_kind, PROFILE_FIELDS, &s); unused++)
        if (!parts[s.data[0]].data)
            parts[s.data[0]] = s;
    /* Some writers count from 0, or miscount. The profile's own size tells whether it is whole. */
    for (int i = !parts[0].data; i < GF_COUNT(parts) && parts[i].data; i++, unused--)
        if (!gf_metadata_append(&metadata->icc, parts[i].data + PROFILE_FIELDS,
                                parts[i].size - PROFILE_FIELDS, err))
            return false;
    if (unused > 0)
        gf_metadata_omit(metadata, "a stray part of a colour profile");
    return true;
}

/* Parts may come in any order. `extension` is left empty unless they add up. */
static bool gather_extension(const gf_buffer *segments, const uint8_t *digest, gf_buffer *extension,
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

/* A packet names its extension by the digest. Editors may leave an older extension before it. */
static const uint8_t *find_digest(const gf_buffer *segments, gf_metadata *metadata)
{
    enum { MAX_SEARCHES = 16 };
    const gf_buffer *xmp = &metadata->xmp;
    const uint8_t *named = NULL, *previous = NULL;
    int searches = 0;
    for (segment s = {0}; advance(segments, &extension_kind, EXTENSION_FIELDS + 1, &s);
         previous = s.data) {
        if (previous && memcmp(previous, s.data, GF_XMP_DIGEST_BYTES) == 0)
            continue;
        if (!named && xmp->size && searches++ < MAX_SEARCHES &&
            memmem(xmp->data, xmp->size, s.data, GF_XMP_DIGEST_BYTES))
            named = s.data;
        else
            gf_metadata_omit(metadata, "a stray XMP extension");
    }
    return named;
}

static bool parse_xmp(const gf_buffer *segments, gf_metadata *metadata, gf_error *err)
{
    segment s = {0};
    if (advance(segments, &xmp_kind, 1, &s) &&
        !gf_metadata_append(&metadata->xmp, s.data, s.size, err))
        return false;
    if (advance(segments, &xmp_kind, 1, &s))
        gf_metadata_omit(metadata, "a second XMP packet");
    const uint8_t *digest = find_digest(segments, metadata);
    gf_buffer extension = {0};
    const bool ok = !digest || (gather_extension(segments, digest, &extension, err) &&
                                gf_xmp_join(&metadata->xmp, &extension, err));
    if (digest && !extension.size)
        gf_metadata_omit(metadata, "a damaged XMP extension");
    gf_buffer_free(&extension);
    return ok;
}

static bool parse_iptc(const gf_buffer *segments, gf_metadata *metadata, gf_error *err)
{
    gf_buffer resources = {0};
    bool ok = true;
    for (segment s = {0}; ok && advance(segments, &photoshop_kind, 0, &s);)
        ok = gf_buffer_append(&resources, s.data, s.size, err);
    ok = ok && gf_iptc_add(metadata, resources.data, resources.size, err);
    gf_buffer_free(&resources);
    return ok;
}

/* A picture in a segment may be a preview, which must not be copied, or a thermal or depth image.
 */
static bool parse_others(const gf_buffer *segments, gf_metadata *metadata, gf_error *err)
{
    static const kind *const known[] = {&exif_kind,    &xmp_kind,       &extension_kind,
                                        &profile_kind, &photoshop_kind, &index_kind,
                                        &gain_map_kind};
    gf_buffer *others = &metadata->jpeg_segments;
    uint32_t pictorial =
        0; /* a bit for each marker, since a picture runs on in its next segments */
    for (size_t at = 0, size; at < segments->size; at += size) {
        const uint8_t *start = segments->data + at;
        size = whole_size(start);
        bool other = true;
        for (int i = 0; i < GF_COUNT(known); i++)
            other &= !is_of(start, known[i], 0);
        if (other && (is_of(start, &flashpix_kind, 0) || memmem(start, size, "\xFF\xD8\xFF", 3)))
            pictorial |= 1u << (start[1] - APP0);
        if (other && pictorial >> (start[1] - APP0) & 1)
            gf_metadata_omit(metadata, "a picture in an APP%d segment", start[1] - APP0);
        else if (other && !gf_buffer_append(others, start, size, err))
            return false;
    }
    return true;
}

bool gf_jpeg_parse_metadata(const gf_buffer *segments, gf_resolution jfif, gf_metadata *metadata,
                            gf_error *err)
{
    /* Square pixels of no size are what JFIF says when it has nothing to say. */
    if (jfif.unit != GF_NO_UNIT || jfif.x != jfif.y)
        metadata->resolution = jfif;
    metadata->lists_images = advance(segments, &index_kind, 0, &(segment){0});
    return parse_exif(segments, metadata, err) && parse_profile(segments, metadata, err) &&
           parse_xmp(segments, metadata, err) && parse_iptc(segments, metadata, err) &&
           parse_others(segments, metadata, err);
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

/* The block runs on through as many segments as it needs, each with so many zeros before it. */
static bool append_block(gf_buffer *out, const kind *k, size_t zeros, const gf_buffer *block,
                         gf_error *err)
{
    for (size_t at = 0; at < block->size; at += room_in(k, zeros))
        if (!append_segment(out, k, "", zeros, block, at, err))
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

bool gf_jpeg_append_metadata(gf_buffer *out, const gf_metadata *metadata, bool jfif, gf_error *err)
{
    const gf_buffer *others = &metadata->jpeg_segments;
    return (!jfif || append_jfif(out, metadata->resolution, err)) &&
           append_block(out, &exif_kind, 1, &metadata->exif, err) &&
           append_xmp(out, &metadata->xmp, err) && append_profile(out, &metadata->icc, err) &&
           append_block(out, &photoshop_kind, 0, &metadata->iptc, err) &&
           gf_buffer_append(out, others->data, others->size, err);
}
