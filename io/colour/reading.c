/* The reader's part in colour. Bands are converted after the decoder's turn, so on all threads. */
#include "io/colour/profile.h"
#include "io/colour/stated.h"
#include "io/decoder.h"

bool gf_reader_expect_inks(gf_reader *reader, bool inverted, gf_error *err)
{
    gf_file_info *info = &reader->info;
    info->cmyk = info->converted = true;
    if (gf_profile_colors(&info->metadata.icc) == 4 && !reader->options.plain_inks) {
        info->ink_profile = info->metadata.icc;
        info->metadata.icc = (gf_buffer){0};
    }
    gf_buffer_free(&info->metadata.icc);
    reader->inks = gf_converter_for_inks(&info->ink_profile, inverted, info->shape, err);
    return reader->inks != NULL;
}

/* On the way to sRGB only the primaries change, and the light stays linear. */
static bool open_from_linear(gf_reader *reader, const gf_buffer *icc, gf_error *err)
{
    gf_file_info *info = &reader->info;
    const bool to_srgb = !icc || !icc->size;
    if (to_srgb && (reader->other_colours || !gf_states_primaries(&info->chromaticities)))
        return true;
    const int colors = gf_colors(info->shape.layout);
    gf_buffer from = {0}, srgb = {0};
    const bool ok = gf_profile_of_primaries(&from, &info->chromaticities, true, colors, err) &&
                    gf_profile_of_primaries(&srgb, NULL, true, colors, err) &&
                    gf_converter_open(&reader->converter, &from, to_srgb ? &srgb : icc, info->shape,
                                      info->shape.depth, err);
    gf_buffer_free(&from);
    gf_buffer_free(&srgb);
    info->chromaticities = (gf_chromaticities){0};
    info->linear = to_srgb;
    return ok;
}

static bool convert_to(gf_reader *reader, const gf_buffer *icc, gf_error *err)
{
    gf_file_info *info = &reader->info;
    gf_metadata *metadata = &info->metadata;
    if (info->linear ? !open_from_linear(reader, icc, err)
                     : !gf_converter_open(&reader->converter, &metadata->icc, icc, info->shape,
                                          info->shape.depth, err))
        return false;
    if (!reader->converter)
        return true;
    info->converted = true;
    metadata->icc.size = metadata->png_colour.size = 0;
    metadata->origin = GF_PROFILE_EMBEDDED;
    return !icc || (gf_buffer_append(&metadata->icc, icc->data, icc->size, err) &&
                    gf_profile_fit(&metadata->icc, gf_colors(info->shape.layout), err));
}

bool gf_reader_settle_colour(gf_reader *reader, gf_error *err)
{
    gf_file_info *info = &reader->info;
    const bool described = !info->converted && !info->indexed && !reader->other_colours;
    if (info->indexed)
        info->metadata.png_colour.size = 0;
    return (!described ||
            gf_adopt_stated_space(&info->metadata, gf_colors(info->shape.layout), err)) &&
           (!reader->options.srgb || convert_to(reader, NULL, err));
}

bool gf_reader_convert(gf_reader *reader, const gf_buffer *icc, gf_error *err)
{
    return reader->options.srgb || convert_to(reader, icc, err) ||
           gf_fail_in(err, "%s", reader->info.name);
}

static bool decode_inks(gf_reader *reader, gf_decode_fn *decode, const gf_view *band, gf_error *err)
{
    gf_view inks = *band;
    inks.shape.layout = GF_RGBA;
    inks.stride = gf_stride(inks.shape);
    gf_buffer storage = gf_buffer_pool_take(&reader->scratch);
    bool ok = gf_buffer_reserve(&storage, inks.stride * (band->bottom - band->top), err);
    inks.data = storage.data;
    if ((ok = ok && decode(reader, &inks, err)))
        gf_convert_rows(reader->inks, band, &inks);
    gf_buffer_pool_give(&reader->scratch, storage);
    return ok;
}

bool gf_reader_deliver(gf_reader *reader, gf_decode_fn *decode, const gf_view *band, gf_error *err)
{
    if (reader->delivers_inks ? !decode_inks(reader, decode, band, err)
                              : !decode(reader, band, err))
        return false;
    if (reader->converter)
        gf_convert_rows(reader->converter, band, band);
    return true;
}
