#include "io/metadata/refresh.h"

#include <stdio.h>

#include "io/metadata/exif.h"
#include "io/metadata/xmp.h"

static bool refresh_exif(gf_buffer *exif, const gf_changes *changes, int orientation, gf_error *err)
{
    if (changes->altered)
        gf_exif_drop_thumbnail(exif);
    if (changes->transposed)
        gf_exif_swap_resolution(exif);
    if (changes->now_srgb)
        gf_exif_set_srgb(exif);
    gf_exif_set_size(exif, changes->width, changes->height);
    return gf_exif_set_orientation(exif, orientation, err);
}

static bool set_number(gf_buffer *xmp, const char *name, int number, gf_error *err)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    return gf_xmp_set(xmp, name, text, err);
}

static void remove_all(gf_buffer *xmp, const char *const *names)
{
    for (; *names; names++)
        gf_xmp_remove(xmp, *names);
}

static bool refresh_xmp(gf_buffer *xmp, const gf_changes *changes, gf_error *err)
{
    /* Phones append videos and gain maps to a JPEG, and those are not carried. */
    static const char *const trailers[] = {
        "Container:Directory", "GCamera:MicroVideo", "GCamera:MicroVideoOffset",
        "GCamera:MotionPhoto", "hdrgm:Version",      NULL};
    static const char *const previews[] = {"xmp:Thumbnails", "xap:Thumbnails",    "GImage:Data",
                                           "GDepth:Data",    "GDepth:Confidence", NULL};
    static const char *const densities[] = {"tiff:XResolution", "tiff:YResolution", NULL};
    remove_all(xmp, trailers);
    if (changes->altered)
        remove_all(xmp, previews);
    if (changes->transposed)
        remove_all(xmp, densities);
    if (changes->now_srgb && !(set_number(xmp, "exif:ColorSpace", 1, err) &&
                               gf_xmp_set(xmp, "photoshop:ICCProfile", "sRGB IEC61966-2.1", err)))
        return false;
    return set_number(xmp, "tiff:ImageWidth", changes->width, err) &&
           set_number(xmp, "tiff:ImageLength", changes->height, err) &&
           set_number(xmp, "exif:PixelXDimension", changes->width, err) &&
           set_number(xmp, "exif:PixelYDimension", changes->height, err);
}

static bool copy(gf_buffer *to, const gf_buffer *from, gf_error *err)
{
    return gf_buffer_append(to, from->data, from->size, err);
}

bool gf_metadata_refresh(gf_metadata *out, const gf_metadata *in, const gf_changes *given,
                         gf_error *err)
{
    const gf_resolution density = in->resolution;
    gf_changes changes = *given;
    changes.transposed &= density.x != density.y;
    out->resolution =
        changes.transposed ? (gf_resolution){density.y, density.x, density.unit} : density;
    out->orientation = changes.upright ? 1 : changes.orientation;

    /* An orientation that only XMP gives is not applied, as in viewers, so it is left as it is. */
    const bool tagged = changes.orientation > 1 || gf_exif_has_orientation(&in->exif);
    return copy(&out->exif, &in->exif, err) && copy(&out->xmp, &in->xmp, err) &&
           (changes.now_srgb || copy(&out->png_colour, &in->png_colour, err)) &&
           refresh_exif(&out->exif, &changes, out->orientation, err) &&
           refresh_xmp(&out->xmp, &changes, err) &&
           (!tagged || set_number(&out->xmp, "tiff:Orientation", out->orientation, err));
}
