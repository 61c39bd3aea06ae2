#include "io/tiff/bands.h"

#include <string.h>

#include "io/tiff/directory.h"
#include "io/tiff/gdal.h"

/* Whether the samples say less about the picture than the channels that are made of them. */
static bool is_encoded(const gf_tiff_pixels *p)
{
    return p->rendered || p->photometric == PHOTOMETRIC_LOGLUV ||
           (p->samples == p->channels && (p->palette || p->photometric == PHOTOMETRIC_MINISWHITE));
}

static const char *colour_letters(const gf_tiff_pixels *p)
{
    if (p->colors == 1)
        return p->samples == p->channels ? "Y" : "";
    return p->colors == 4 ? "CMYK" : p->lab ? "Lab" : "RGB";
}

static bool name_as_gdal_does(gf_bands *bands, const gf_tiff_page *page, gf_error *err)
{
    const gf_tiff_structure file = gf_tiff_structure_of(&page->file);
    const gf_tiff_entry e = gf_tiff_find_entry(&file, page->directory, GF_TAG_GDAL_METADATA);
    if (e.size == 0)
        return true;
    gf_buffer xml = {0};
    bool ok = gf_span_load(&page->file, e.offset, e.size, &xml, err) &&
              gf_buffer_append(&xml, "", 1, err);
    gf_gdal_item item;
    for (const char *at = (char *)xml.data; ok && gf_gdal_next_item(at, &item); at = item.end)
        if (gf_gdal_item_is(&item, "DESCRIPTION\"") && item.band >= 0 && item.band < bands->count)
            ok = gf_bands_set_name(bands, item.band, item.value, item.value_size, err);
    gf_buffer_free(&xml);
    return ok;
}

bool gf_tiff_choose_bands(gf_reader *reader, gf_tiff_page *page, gf_error *err)
{
    gf_tiff_pixels *p = &page->pixels;
    gf_bands *bands = &reader->bands;
    if (is_encoded(p))
        return true;
    bands->count = p->samples;
    bands->delivered_count = p->channels;
    memcpy(bands->delivered, p->sample_of, sizeof p->sample_of);
    if (!gf_bands_set_letters(bands, colour_letters(p), err) ||
        (p->alpha_sample && !gf_bands_set_name(bands, p->alpha_sample, "A", 1, err)) ||
        !name_as_gdal_does(bands, page, err) ||
        !gf_reader_pick_bands(reader, p->lab || p->palette ? 0 : p->colors, err))
        return false;
    if (reader->info.picked)
        gf_tiff_deliver_bands(p, bands);
    return true;
}
