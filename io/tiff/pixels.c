#include "io/tiff/pixels.h"

#include "io/tiff/directory.h"

static bool is_ycbcr_jpeg(const gf_tiff *tiff)
{
    return gf_tiff_short(tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
           gf_tiff_short(tiff, TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_YCBCR &&
           gf_tiff_short(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_CONTIG;
}

void gf_tiff_choose_delivery(const gf_tiff *tiff)
{
    const int compression = gf_tiff_short(tiff, TIFFTAG_COMPRESSION, 0);
    if (is_ycbcr_jpeg(tiff))
        tiff->lib->TIFFSetField(tiff->file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    else if (compression == COMPRESSION_SGILOG || compression == COMPRESSION_SGILOG24)
        tiff->lib->TIFFSetField(tiff->file, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);
}

static bool find_colors(gf_tiff_pixels *p, const gf_tiff *tiff, gf_error *err)
{
    if (p->photometric == PHOTOMETRIC_YCBCR && p->samples == 1)
        p->photometric = PHOTOMETRIC_MINISBLACK;
    switch (p->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MASK:
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_PALETTE:
        p->colors = 1;
        return true;
    case PHOTOMETRIC_YCBCR:
        p->rendered = !is_ycbcr_jpeg(tiff);
        p->photometric = PHOTOMETRIC_RGB;
        /* fall through */
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_LOGLUV:
        p->colors = 3;
        return true;
    case PHOTOMETRIC_SEPARATED:
        p->colors = 4;
        return (gf_tiff_short(tiff, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK &&
                p->samples >= 4) ||
               gf_fail(err, "TIFF files of inks other than CMYK cannot be read");
    default:
        return gf_fail(err, "TIFF files of photometric interpretation %d cannot be read",
                       p->photometric);
    }
}

/* Extra samples of no stated meaning are not alpha, but OpenCV writes alpha without the tag. */
static bool find_alpha(gf_tiff_pixels *p, const gf_tiff *tiff, gf_error *err)
{
    const int extra = p->samples - p->colors;
    if (extra < 0)
        return gf_fail(err, "damaged TIFF: too few samples for its colours");
    uint16_t count = 0, *kinds = NULL;
    tiff->lib->TIFFGetField(tiff->file, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (int i = GF_MIN(count, extra); i > 0; i--) {
        const int kind = kinds[count - i];
        if (!p->alpha_sample && kind != EXTRASAMPLE_UNSPECIFIED) {
            p->alpha_sample = p->samples - i;
            p->premultiplied = kind == EXTRASAMPLE_ASSOCALPHA;
        }
    }
    const uint64_t directory = tiff->lib->TIFFCurrentDirOffset(tiff->file);
    if (extra == 1 && !gf_tiff_has_tag(tiff->source, directory, TIFFTAG_EXTRASAMPLES))
        p->alpha_sample = p->colors;
    p->channels = p->colors + (p->alpha_sample > 0);
    for (int c = 0; c < p->channels; c++)
        p->sample_of[c] = c < p->colors ? c : p->alpha_sample;
    return true;
}

/* Whether these are samples that are held as floats. */
static bool find_type(gf_tiff_pixels *p, int format)
{
    static const struct {
        int format, bits;
        gf_sample_type type;
    } types[] = {
        {SAMPLEFORMAT_INT, 8, GF_SAMPLES_INT8},
        {SAMPLEFORMAT_INT, 16, GF_SAMPLES_INT16},
        {SAMPLEFORMAT_INT, 32, GF_SAMPLES_INT32},
        {SAMPLEFORMAT_INT, 64, GF_SAMPLES_INT64},
        {SAMPLEFORMAT_UINT, 32, GF_SAMPLES_UINT32},
        {SAMPLEFORMAT_UINT, 64, GF_SAMPLES_UINT64},
        {SAMPLEFORMAT_IEEEFP, 16, GF_SAMPLES_FLOAT16},
        {SAMPLEFORMAT_IEEEFP, 32, GF_SAMPLES_AS_HELD},
        {SAMPLEFORMAT_IEEEFP, 64, GF_SAMPLES_FLOAT64},
    };
    for (int i = 0; i < GF_COUNT(types); i++) {
        if (types[i].format == format && types[i].bits == p->bits) {
            p->type = types[i].type;
            return true;
        }
    }
    return false;
}

static bool find_depth(gf_tiff_pixels *p, int format, gf_error *err)
{
    /* libvips calls CIELAB signed, as its a and b always are. */
    if (format == SAMPLEFORMAT_VOID ||
        (format == SAMPLEFORMAT_INT && p->lab && p->photometric == PHOTOMETRIC_CIELAB))
        format = SAMPLEFORMAT_UINT;
    const bool indexed = p->photometric == PHOTOMETRIC_PALETTE;
    const bool logarithmic =
        p->photometric == PHOTOMETRIC_LOGLUV || p->photometric == PHOTOMETRIC_LOGL;
    const bool whole_bytes = p->bits == 8 || p->bits == 16;
    const bool floating = format == SAMPLEFORMAT_IEEEFP, as_float = find_type(p, format);
    p->depth = as_float ? GF_F32 : p->bits > 8 && !indexed ? GF_U16 : GF_U8;
    if (!as_float && (format != SAMPLEFORMAT_UINT || p->bits < 1 || p->bits > 16))
        return gf_fail(err, "TIFF files of %d-bit %s samples cannot be read", p->bits,
                       floating                      ? "float"
                       : format == SAMPLEFORMAT_UINT ? "integer"
                       : format == SAMPLEFORMAT_INT  ? "signed"
                                                     : "complex");
    if ((as_float && (indexed || p->colors == 4 || p->lab || p->rendered)) ||
        (logarithmic && !floating) || (p->lab && !whole_bytes) ||
        (p->rendered && (p->bits != 8 || p->samples != 3)))
        return gf_fail(err, "TIFF files of %d-bit samples in this colour space cannot be read",
                       p->bits);
    /* These integers have no white to be inverted from or divided by, so their values stand. */
    if (as_float && !floating) {
        p->premultiplied = false;
        if (p->photometric == PHOTOMETRIC_MINISWHITE)
            p->photometric = PHOTOMETRIC_MINISBLACK;
    }
    return true;
}

/* Entries have 16 bits, which writers fill with v * 256, v * 257 or, long ago, just v. */
static bool read_palette(gf_tiff_pixels *p, const gf_tiff *tiff, gf_error *err)
{
    uint16_t *maps[3];
    if (!tiff->lib->TIFFGetField(tiff->file, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]))
        return gf_fail(err, "damaged TIFF: the palette is missing");
    const int count = 1 << p->bits;
    if (!(p->palette = gf_alloc(count * sizeof *p->palette, err)))
        return false;
    int shift = 0;
    for (int i = 0; i < count; i++)
        if ((maps[0][i] | maps[1][i] | maps[2][i]) > UINT8_MAX)
            shift = 8;
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            p->palette[i][c] = maps[c][i] >> shift;
    return true;
}

bool gf_tiff_describe_pixels(gf_tiff_pixels *p, const gf_tiff *tiff, gf_error *err)
{
    *p = (gf_tiff_pixels){
        .bits = gf_tiff_short(tiff, TIFFTAG_BITSPERSAMPLE, 1),
        .samples = gf_tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
    };
    p->planar =
        p->samples > 1 && gf_tiff_short(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    const int likely = p->samples >= 3 ? PHOTOMETRIC_RGB
                       : p->bits == 1  ? PHOTOMETRIC_MINISWHITE
                                       : PHOTOMETRIC_MINISBLACK;
    p->photometric = gf_tiff_short(tiff, TIFFTAG_PHOTOMETRIC, likely);
    p->lab = p->photometric == PHOTOMETRIC_CIELAB || p->photometric == PHOTOMETRIC_ICCLAB;
    if (!find_colors(p, tiff, err) || !find_alpha(p, tiff, err) ||
        !find_depth(p, gf_tiff_short(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT), err))
        return false;
    const float *white;
    p->d65 = tiff->lib->TIFFGetField(tiff->file, TIFFTAG_WHITEPOINT, &white) && white[0] < 0.33f;
    if (p->rendered) {
        p->samples = 4;
        p->planar = false;
    }
    const bool indexed = p->photometric == PHOTOMETRIC_PALETTE;
    p->layout = gf_layout_of(indexed ? 3 : p->colors, p->channels > p->colors, false);
    return !indexed || read_palette(p, tiff, err);
}

void gf_tiff_deliver_bands(gf_tiff_pixels *p, const gf_bands *bands)
{
    p->layout = gf_bands_layout(bands);
    p->colors = gf_colors(p->layout);
    p->channels = bands->delivered_count;
    for (int c = 0; c < p->channels; c++)
        p->sample_of[c] = bands->delivered[c];
    p->premultiplied &= gf_has_alpha(p->layout) && p->sample_of[p->colors] == p->alpha_sample;
    p->photometric = PHOTOMETRIC_MINISBLACK;
    p->lab = false;
    if (p->depth == GF_U8 && p->bits > 8)
        p->depth = GF_U16;
    free(p->palette);
    p->palette = NULL;
}
