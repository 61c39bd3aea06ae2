#include "io/metadata/gain_map.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/scan.h"
#include "io/metadata/xmp.h"
#include "io/tiff/directory.h"

#define APPLE_GAIN_MAP "http://ns.apple.com/HDRGainMap/1.0/"
#define DESCRIPTION "<rdf:Description xmlns:rdf=\"" GF_XMP_RDF "\" rdf:about=\"\" "

typedef struct description {
    gf_keep keep;
    double least, most, gamma; /* Ultra HDR's gains are in stops */
    double headroom;           /* Apple's, if it is still to be stated; or 0 */
} description;

static double fraction_of(const gf_tiff_structure *notes, uint64_t directory, int tag)
{
    const gf_tiff_entry e = gf_tiff_find_entry(notes, directory, tag);
    const double numerator = (int32_t)gf_tiff_number_at(notes, e.offset, 4);
    return e.size == 8 ? numerator / (int32_t)gf_tiff_number_at(notes, e.offset + 4, 4) : NAN;
}

/* By Apple's formula, from two of its maker's notes; 0 without them. */
static double apple_headroom(const gf_buffer *exif)
{
    static const char signature[] = "Apple iOS\0\0\1MM";
    enum { DIRECTORY = sizeof signature - 1, HEADROOM = 33, GAIN = 48 };
    const uint8_t *start = exif->size ? memmem(exif->data, exif->size, signature, DIRECTORY) : NULL;
    if (!start)
        return 0;
    const gf_span bytes = {.size = exif->data + exif->size - start, .data = start};
    const gf_tiff_structure notes = {&bytes, {.big_endian = true, .word = 4}};
    const double kind = fraction_of(&notes, DIRECTORY, HEADROOM);
    const double gain = fmax(fraction_of(&notes, DIRECTORY, GAIN), 0);
    const double stops = kind < 1 ? (gain <= 0.01 ? 1.8 - 20 * gain : 1.601 - 0.101 * gain)
                                  : (gain <= 0.01 ? 3.0 - 70 * gain : 2.303 - 0.303 * gain);
    return isnan(kind) ? 0 : exp2(fmax(stops, 0));
}

static bool keeps_name(void *arg, gf_xmp_name name)
{
    static const gf_xmp_name spaces[] = {{GF_XMP_GAIN_MAP, NULL},
                                         {APPLE_GAIN_MAP, NULL},
                                         {"http://ns.apple.com/pixeldatainfo/1.0/", NULL},
                                         {0}};
    description *d = arg;
    if (gf_xmp_lists((const gf_xmp_name[]){{APPLE_GAIN_MAP, "HDRGainMapHeadroom"}, {0}}, name))
        d->headroom = 0;
    return d->keep == GF_KEEP_ALL || gf_xmp_lists(spaces, name);
}

static void note_value(void *arg, gf_xmp_name name, char value[GF_XMP_VALUE_SIZE])
{
    description *d = arg;
    static const char *const names[] = {"GainMapMin", "GainMapMax", "Gamma"};
    double *const fields[] = {&d->least, &d->most, &d->gamma};
    for (int i = 0; i < GF_COUNT(names); i++)
        if (gf_xmp_lists((const gf_xmp_name[]){{GF_XMP_GAIN_MAP, names[i]}, {0}}, name))
            gf_scan_number(&(const char *){value}, fields[i]);
}

static bool add_headroom(void *arg, gf_buffer *out, gf_error *err)
{
    const long millionths = lround(((description *)arg)->headroom * 1e6); /* whatever the locale */
    char text[256];
    const int size = snprintf(text, sizeof text,
                              DESCRIPTION "xmlns:HDRGainMap=\"" APPLE_GAIN_MAP "\" "
                                          "HDRGainMap:HDRGainMapHeadroom=\"%ld.%06ld\"/>",
                              millionths / 1000000, millionths % 1000000);
    return millionths == 0 || gf_buffer_append(out, text, size, err);
}

bool gf_gain_map_xmp(gf_buffer *out, const gf_buffer *xmp, gf_keep keep, const gf_buffer *exif,
                     double *neutral, gf_error *err)
{
    description d = {keep, .gamma = 1, .headroom = apple_headroom(exif)};
    const gf_xmp_edit edit = {keeps_name, note_value, add_headroom, &d};
    gf_xmp_result result = {0};
    if (xmp->size > 0 && !gf_xmp_rewrite(xmp, &edit, out, &result, err))
        return false;
    if (!result.well_formed)
        out->size = 0;
    *neutral =
        d.least < 0 && d.most > 0 && d.gamma > 0 ? pow(d.least / (d.least - d.most), d.gamma) : 0;
    return true;
}

static bool keeps_any(void *arg, gf_xmp_name name)
{
    (void)arg, (void)name;
    return true;
}

static void keep_value(void *arg, gf_xmp_name name, char value[GF_XMP_VALUE_SIZE])
{
    (void)arg, (void)name, (void)value;
}

static bool add_directory(void *arg, gf_buffer *out, gf_error *err)
{
#define ITEM(fields)                                                                               \
    "<rdf:li rdf:parseType=\"Resource\"><Container:Item Item:Mime=\"image/jpeg\" " fields          \
    "/></rdf:li>"
    char text[1024];
    const int size = snprintf(
        text, sizeof text,
        DESCRIPTION
        "xmlns:Container=\"" GF_XMP_GOOGLE "container/\" "
        "xmlns:Item=\"" GF_XMP_GOOGLE "container/item/\" "
        "xmlns:hdrgm=\"" GF_XMP_GAIN_MAP "\" hdrgm:Version=\"1.0\"><Container:Directory><rdf:Seq>"
        "%s" ITEM(
            "Item:Semantic=\"GainMap\" Item:Length=\"%zu\"") "</rdf:Seq></Container:Directory></"
                                                             "rdf:Description>",
        ITEM("Item:Semantic=\"Primary\""), *(size_t *)arg);
#undef ITEM
    return gf_buffer_append(out, text, size, err);
}

bool gf_announce_gain_map(gf_buffer *xmp, size_t bytes, gf_error *err)
{
    const gf_xmp_edit edit = {keeps_any, keep_value, add_directory, &bytes};
    gf_buffer announcing = {0};
    gf_xmp_result result;
    const bool ok =
        gf_xmp_rewrite(xmp->size ? xmp : &gf_blank_xmp, &edit, &announcing, &result, err);
    const bool replaced = ok && result.well_formed; /* otherwise the index must do */
    gf_buffer_free(replaced ? xmp : &announcing);
    if (replaced)
        *xmp = announcing;
    return ok;
}
