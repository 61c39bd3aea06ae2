#include "io/metadata/refresh.h"

#include <math.h>

#include "io/metadata/exif.h"
#include "io/metadata/iptc.h"
#include "io/metadata/safe.h"
#include "io/png/chunks.h"
#include "io/png/metadata.h"
#include "io/png/text.h"

static bool copy(gf_buffer *to, const gf_buffer *from, gf_error *err)
{
    return gf_buffer_append(to, from->data, from->size, err);
}

static bool copy_safe_chunks(gf_buffer *out, const gf_buffer *chunks, gf_error *err)
{
    for (const uint8_t *chunk = NULL; (chunk = gf_png_next_chunk(chunks, chunk));) {
        const bool safe =
            gf_png_chunk_is(chunk, "tIME") || gf_is_safe_png_keyword(gf_png_keyword(chunk));
        if (safe &&
            !gf_buffer_append(out, chunk, gf_png_data_size(chunk) + GF_PNG_CHUNK_FRAME, err))
            return false;
    }
    return true;
}

static bool copy_safe(gf_metadata *out, const gf_metadata *in, gf_error *err)
{
    return gf_exif_copy_safe(&out->exif, &in->exif, err) &&
           gf_iptc_copy_safe(&out->iptc, &in->iptc, err) &&
           copy_safe_chunks(&out->png_chunks, &in->png_chunks, err);
}

static bool copy_all(gf_metadata *out, const gf_metadata *in, bool altered, gf_error *err)
{
    if (!copy(&out->exif, &in->exif, err))
        return false;
    if (altered)
        gf_exif_wipe_previews(&out->exif);
    return (altered ? gf_iptc_copy_without_previews : copy)(&out->iptc, &in->iptc, err) &&
           copy(&out->jpeg_segments, &in->jpeg_segments, err) &&
           copy(&out->png_chunks, &in->png_chunks, err);
}

static bool is_near(double a, double b)
{
    return fabs(a / b - 1) < 0.02; /* a side's rounding, in all but tiny images */
}

/*
 * Resizing keeps the resolution. Oblong pixels, such as a fax's, change their shape with the image;
 * square ones stay square, since stretching those is meant to show.
 */
static gf_resolution follow_resolution(gf_resolution r, const gf_changes *changes)
{
    if (r.x != r.y && !is_near(changes->x_scale, changes->y_scale)) {
        const double x = r.x * changes->x_scale, y = r.y * changes->y_scale;
        const bool across = fabs(log(changes->x_scale)) <= fabs(log(changes->y_scale));
        const double unit =
            across ? changes->x_scale : changes->y_scale; /* the one that changed less */
        r.x = !across && is_near(x, y) ? r.y : x / unit;
        r.y = across && is_near(x, y) ? r.x : y / unit;
    }
    return changes->transposed ? (gf_resolution){r.y, r.x, r.unit} : r;
}

static bool refresh_exif(gf_metadata *out, const gf_metadata *in, const gf_changes *changes,
                         gf_error *err)
{
    gf_buffer *exif = &out->exif;
    if (changes->now_srgb)
        gf_exif_set_srgb(exif);
    gf_exif_set_size(exif, changes->width, changes->height);
    const bool same =
        out->resolution.x == in->resolution.x && out->resolution.y == in->resolution.y;
    return (same || gf_exif_resolution(exif).x == 0 ||
            gf_exif_set_resolution(exif, out->resolution, err)) &&
           gf_exif_set_orientation(exif, out->orientation, err);
}

bool gf_metadata_refresh(gf_metadata *out, const gf_metadata *in, const gf_changes *changes,
                         gf_error *err)
{
    out->orientation = changes->upright ? 1 : changes->orientation;
    if (!changes->now_srgb && !copy(&out->png_colour, &in->png_colour, err))
        return false;
    if (changes->keep == GF_KEEP_PROFILE)
        return gf_exif_set_orientation(&out->exif, out->orientation, err);
    out->resolution = follow_resolution(in->resolution, changes);
    return (changes->keep == GF_KEEP_ALL ? copy_all(out, in, changes->altered, err)
                                         : copy_safe(out, in, err)) &&
           refresh_exif(out, in, changes, err) && gf_refresh_xmp(out, in, changes, err);
}
