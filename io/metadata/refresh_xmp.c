#include <math.h>
#include <stdio.h>

#include "io/metadata/credits.h"
#include "io/metadata/exif.h"
#include "io/metadata/refresh.h"
#include "io/metadata/safe.h"

typedef struct refresh {
    gf_metadata *out;
    const gf_metadata *in;
    const gf_changes *changes;
    gf_credits credits;
} refresh;

static bool is(gf_xmp_name name, const char *space, const char *locals)
{
    return gf_xmp_lists((const gf_xmp_name[]){{space, locals}, {0}}, name);
}

/* Phones append videos, gain maps and depth maps to a JPEG. A gain map that is carried is announced
 * anew. */
static const gf_xmp_name announcements[] = {
    {GF_XMP_GOOGLE "container/", NULL},
    {GF_XMP_GOOGLE "container/item/", NULL},
    {GF_XMP_GOOGLE "camera/", "MotionPhoto MotionPhotoVersion MotionPhotoPresentationTimestampUs "
                              "MicroVideo MicroVideoVersion MicroVideoOffset "
                              "MicroVideoPresentationTimestampUs"},
    {"http://ns.google.com/photos/dd/1.0/device/", "Container Profiles Cameras"},
    {GF_XMP_GAIN_MAP, NULL},
    {"http://ns.adobe.com/xmp/note/", "HasExtendedXMP"}, /* the extension has been joined */
    {0},
};

static const gf_xmp_name previews[] = {{GF_XMP_BASIC, "Thumbnails PageInfo"}, {0}};

/* A depth map, and the unblurred original or the other eye's view. */
static const gf_xmp_name pictures[] = {
    {GF_XMP_GOOGLE "depthmap/", NULL},
    {GF_XMP_GOOGLE "image/", NULL},
    {0},
};

static bool is_stale(const refresh *r, gf_xmp_name name)
{
    const gf_resolution before = r->in->resolution, now = r->out->resolution;
    const bool picture = r->changes->altered && gf_xmp_lists(pictures, name);
    const bool panorama = r->changes->moved && is(name, GF_XMP_PANORAMA, NULL);
    if (name.local && (picture || panorama))
        gf_metadata_omit(r->out, picture ? "a picture inside its XMP" : "a panorama's geometry");
    return picture || panorama || gf_xmp_lists(announcements, name) ||
           (r->changes->altered && gf_xmp_lists(previews, name)) ||
           ((now.x != before.x || now.y != before.y) &&
            is(name, GF_XMP_TIFF, "XResolution YResolution"));
}

static bool keeps(void *arg, gf_xmp_name name)
{
    refresh *r = arg;
    if ((r->changes->keep != GF_KEEP_ALL && !gf_is_safe_xmp_name(name)) || is_stale(r, name))
        return false;
    gf_credits_note(&r->credits, name);
    return true;
}

static void print(char *value, long number)
{
    snprintf(value, GF_XMP_VALUE_SIZE, "%ld", number);
}

static void scale(char *value, double factor)
{
    if (factor != 1)
        print(value, lround((double)strtol(value, NULL, 10) * factor));
}

static void amend(void *arg, gf_xmp_name name, char value[GF_XMP_VALUE_SIZE])
{
    const refresh *r = arg;
    const gf_changes *c = r->changes;
    if (is(name, GF_XMP_TIFF, "ImageWidth") || is(name, GF_XMP_EXIF, "PixelXDimension"))
        print(value, c->width);
    else if (is(name, GF_XMP_TIFF, "ImageLength") || is(name, GF_XMP_EXIF, "PixelYDimension"))
        print(value, c->height);
    else if (is(name, GF_XMP_PANORAMA,
                "FullPanoWidthPixels CroppedAreaImageWidthPixels CroppedAreaLeftPixels"))
        scale(value, c->x_scale);
    else if (is(name, GF_XMP_PANORAMA,
                "FullPanoHeightPixels CroppedAreaImageHeightPixels CroppedAreaTopPixels"))
        scale(value, c->y_scale);
    else if (c->now_srgb && is(name, GF_XMP_EXIF, "ColorSpace"))
        print(value, 1);
    else if (c->now_srgb && is(name, GF_XMP_PHOTOSHOP, "ICCProfile"))
        snprintf(value, GF_XMP_VALUE_SIZE, "sRGB IEC61966-2.1");
    /* An orientation that only XMP gives is not applied, as in viewers, so it is left as it is. */
    else if (is(name, GF_XMP_TIFF, "Orientation") &&
             (c->orientation > 1 || gf_exif_has_orientation(&r->in->exif)))
        print(value, r->out->orientation);
}

static bool extend(void *arg, gf_buffer *out, gf_error *err)
{
    refresh *r = arg;
    return gf_credits_append(&r->credits, out, err);
}

static bool rewrite(refresh *r, const gf_buffer *xmp, gf_xmp_result *result, gf_error *err)
{
    const gf_xmp_edit edit = {keeps, amend, extend, r};
    r->credits.present = 0;
    if (!gf_xmp_rewrite(xmp, &edit, &r->out->xmp, result, err))
        return false;
    const bool verbatim =
        r->changes->keep == GF_KEEP_ALL && !(result->well_formed && result->changed);
    if (verbatim || !result->well_formed || result->empty)
        r->out->xmp.size = 0;
    return !verbatim || xmp != &r->in->xmp ||
           gf_buffer_append(&r->out->xmp, xmp->data, xmp->size, err);
}

bool gf_refresh_xmp(gf_metadata *out, const gf_metadata *in, const gf_changes *changes,
                    gf_error *err)
{
    refresh r = {out, in, changes, {0}};
    if (!gf_has_part(changes->stored, GF_PART_IPTC) && out->iptc.size)
        r.credits.iptc = &out->iptc;
    if (!gf_has_part(changes->stored, GF_PART_PNG_CHUNKS) && out->png_chunks.size)
        r.credits.png_chunks = &out->png_chunks;

    gf_xmp_result result;
    if (in->xmp.size && !rewrite(&r, &in->xmp, &result, err))
        return false;
    return out->xmp.size || !(r.credits.iptc || r.credits.png_chunks) ||
           rewrite(&r, &gf_blank_xmp, &result, err);
}
