#include "io/metadata.h"

#include <stdarg.h>
#include <stdio.h>

#include "io/bytes.h"
#include "io/colour/profile.h"
#include "io/metadata/exif.h"

bool gf_metadata_append(gf_buffer *block, const void *data, size_t size, gf_error *err)
{
    if (size > GF_METADATA_LIMIT - block->size)
        return gf_fail_metadata_limit(err);
    return gf_buffer_append(block, data, size, err);
}

void gf_metadata_omit(gf_metadata *metadata, const char *format, ...)
{
    if (metadata->omitted[0])
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(metadata->omitted, sizeof metadata->omitted, format, args);
    va_end(args);
}

static bool starts_with(const gf_buffer *block, const void *prefix, size_t size)
{
    return block->size >= size && memcmp(block->data, prefix, size) == 0;
}

static void tidy_exif(gf_metadata *metadata)
{
    gf_buffer *exif = &metadata->exif;
    enum { PREFIX_BYTES = 6, HEADER_BYTES = 8 };
    if (exif->size >= PREFIX_BYTES && starts_with(exif, "Exif", 5)) {
        exif->size -= PREFIX_BYTES;
        memmove(exif->data, exif->data + PREFIX_BYTES, exif->size);
    }
    if (exif->size >= HEADER_BYTES &&
        (starts_with(exif, "II*\0", 4) || starts_with(exif, "MM\0*", 4)))
        return;
    if (exif->size > 0)
        gf_metadata_omit(metadata, "damaged EXIF");
    exif->size = 0;
}

static bool is_plausible(gf_resolution r)
{
    return r.x >= 1e-3 && r.y >= 1e-3 && r.x <= INT32_MAX && r.y <= INT32_MAX;
}

/* The format's own field outranks EXIF, which editors update less often. */
static gf_resolution best_resolution(const gf_metadata *metadata)
{
    const gf_resolution own =
        is_plausible(metadata->resolution) ? metadata->resolution : (gf_resolution){0};
    const gf_resolution tagged = gf_exif_resolution(&metadata->exif);
    return own.unit == GF_NO_UNIT && tagged.unit != GF_NO_UNIT && is_plausible(tagged) ? tagged
                                                                                       : own;
}

void gf_metadata_tidy(gf_metadata *metadata, int colors)
{
    gf_buffer *icc = &metadata->icc, *xmp = &metadata->xmp;
    const bool fits = gf_profile_colors(icc) == colors;
    if (!fits && icc->size > 0)
        gf_metadata_omit(metadata, "a colour profile that does not fit");
    icc->size = fits ? gf_load_be(icc->data, 4) : 0; /* without what some cameras pad it with */
    tidy_exif(metadata);
    while (xmp->size > 0 && xmp->data[xmp->size - 1] == '\0')
        xmp->size--;
    metadata->resolution = best_resolution(metadata);
}

void gf_metadata_free(gf_metadata *metadata)
{
    gf_buffer_free(&metadata->icc);
    gf_buffer_free(&metadata->exif);
    gf_buffer_free(&metadata->xmp);
    gf_buffer_free(&metadata->iptc);
    gf_buffer_free(&metadata->jpeg_segments);
    gf_buffer_free(&metadata->png_chunks);
    gf_buffer_free(&metadata->png_colour);
    gf_buffer_free(&metadata->geotiff);
    gf_buffer_free(&metadata->gain_map);
    *metadata = (gf_metadata){0};
}
