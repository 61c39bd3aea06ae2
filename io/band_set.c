#include "io/band_set.h"

#include <string.h>

static gf_sample_type type_of(const gf_band_set *set, int band, gf_sample_type usual)
{
    return set->own_types ? set->bands[band].type : usual;
}

GF_INLINE void spread(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step, int count,
                      size_t size)
{
    for (; count > 0; count--, to += to_step, from += from_step)
        memcpy(to, from, size);
}

static bool fill_row(uint8_t *to, size_t pixel_bytes, const gf_view *row, const gf_band_set *set,
                     gf_sample_form form, gf_buffer *samples, gf_error *err)
{
    const gf_sample_type usual = form.type;
    for (int i = 0; i < set->count; i++) {
        const gf_written_band *band = &set->bands[i];
        const gf_view from = band->plane.data ? gf_band(&band->plane, row->top, row->bottom) : *row;
        form.type = type_of(set, i, usual);
        samples->size = 0;
        if (!gf_append_samples(samples, &from, form, err))
            return false;
        const size_t size = gf_stored_bytes(form.type, from.shape.depth),
                     step = size * gf_channels(from.shape.layout);
        const uint8_t *first = samples->data + band->channel * size;
        if (size == 1)
            spread(to, pixel_bytes, first, step, from.shape.width, 1);
        else if (size == 2)
            spread(to, pixel_bytes, first, step, from.shape.width, 2);
        else
            spread(to, pixel_bytes, first, step, from.shape.width, size);
        to += size;
    }
    return true;
}

bool gf_append_bands(gf_buffer *out, const gf_view *rows, const gf_band_set *set,
                     gf_sample_form form, gf_error *err)
{
    if (!set)
        return gf_append_samples(out, rows, form, err);
    size_t pixel_bytes = 0;
    for (int i = 0; i < set->count; i++)
        pixel_bytes += gf_stored_bytes(type_of(set, i, form.type), rows->shape.depth);
    const size_t size = pixel_bytes * rows->shape.width;
    gf_buffer samples = {0};
    bool ok = gf_buffer_reserve(out, size * (rows->bottom - rows->top), err);
    for (int y = rows->top; ok && y < rows->bottom; y++, out->size += size) {
        const gf_view row = gf_band(rows, y, y + 1);
        ok = fill_row(out->data + out->size, pixel_bytes, &row, set, form, &samples, err);
    }
    gf_buffer_free(&samples);
    return ok;
}

void gf_band_set_free(gf_band_set *set)
{
    for (int i = 0; i < set->count; i++)
        gf_image_free(&set->bands[i].plane);
    free(set->bands);
    *set = (gf_band_set){0};
}
