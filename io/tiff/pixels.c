#include "io/tiff/pixels.h"

#include "io/samples.h"
#include "io/tiff/directory.h"

enum { RUN = 512 }; /* pixels that are gathered at a time */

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
    return p->colors > 1 || p->samples <= 2 ||
           gf_fail(err, "TIFF files of %d bands that are not colours cannot be read", p->samples);
}

static bool is_lab(const gf_tiff_pixels *p)
{
    return p->photometric == PHOTOMETRIC_CIELAB || p->photometric == PHOTOMETRIC_ICCLAB;
}

static bool find_depth(gf_tiff_pixels *p, int format, gf_error *err)
{
    const bool unsigned_format = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    const bool indexed = p->photometric == PHOTOMETRIC_PALETTE;
    const bool logarithmic =
        p->photometric == PHOTOMETRIC_LOGLUV || p->photometric == PHOTOMETRIC_LOGL;
    const bool whole_bytes = p->bits == 8 || p->bits == 16;
    p->floating = format == SAMPLEFORMAT_IEEEFP;
    p->depth = p->floating ? GF_F32 : p->bits > 8 && !indexed ? GF_U16 : GF_U8;
    if (p->floating ? p->bits != 16 && p->bits != 32 && p->bits != 64
                    : !unsigned_format || p->bits < 1 || p->bits > 16)
        return gf_fail(err, "TIFF files of %d-bit %s samples cannot be read", p->bits,
                       p->floating                  ? "float"
                       : unsigned_format            ? "integer"
                       : format == SAMPLEFORMAT_INT ? "signed"
                                                    : "complex");
    if ((p->floating && (indexed || p->colors == 4)) || (logarithmic && !p->floating) ||
        (is_lab(p) && (p->floating || !whole_bytes)) ||
        (p->rendered && (p->bits != 8 || p->samples != 3)))
        return gf_fail(err, "TIFF files of %d-bit samples in this colour space cannot be read",
                       p->bits);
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

/* One channel's samples: in `row`, every `step`th from `first`. */
typedef struct channel {
    const uint8_t *row;
    size_t first, step;
} channel;

static uint32_t stored_level(const uint8_t *row, size_t i, int bits)
{
    return bits == 8    ? row[i]
           : bits == 16 ? ((const uint16_t *)row)[i]
                        : gf_packed_sample(row, i, bits);
}

static float stored_float(const uint8_t *row, size_t i, int bits)
{
    return bits == 16   ? gf_half_to_float(((const uint16_t *)row)[i])
           : bits == 32 ? ((const float *)row)[i]
                        : (float)((const double *)row)[i];
}

/* Stores samples `to_step` apart, scaled to the depth. */
GF_INLINE void gather(channel from, int bits, uint8_t *to, int to_step, int count, gf_depth depth)
{
    const uint32_t max = depth == GF_F32 ? 1 : (1u << bits) - 1;
    if (bits == 8 * gf_sample_bytes(depth)) {
        for (int x = 0; x < count; x++)
            gf_store(to, x * to_step, depth, gf_load(from.row, from.first + x * from.step, depth));
        return;
    }
    for (int x = 0; x < count; x++) {
        const size_t i = from.first + x * from.step;
        gf_store(to, x * to_step, depth,
                 depth == GF_F32 ? gf_float_bits(stored_float(from.row, i, bits))
                 : bits == 1     ? (from.row[i / 8] >> (7 - i % 8) & 1) * gf_full_sample(depth)
                                 : gf_rescale(stored_level(from.row, i, bits), max, depth));
    }
}

static channel channel_at(const gf_tiff_pixels *p, const uint8_t *const *planes, int c, size_t x)
{
    return p->planar ? (channel){planes[c], x, 1}
                     : (channel){planes[0], x * p->samples + gf_tiff_sample_of(p, c), p->samples};
}

static void look_up(const gf_tiff_pixels *p, const uint8_t *const *planes, uint8_t *to, int width)
{
    const int channels = gf_channels(p->layout);
    const channel indices = channel_at(p, planes, 0, 0);
    for (int x = 0; x < width; x++)
        memcpy(to + x * channels, p->palette[stored_level(indices.row, x * indices.step, p->bits)],
               3);
    if (channels == 4)
        gather(channel_at(p, planes, 1, 0), p->bits, to + 3, channels, width, GF_U8);
}

GF_INLINE void unpremultiply(uint8_t *row, int channels, int count, gf_depth depth)
{
    for (int i = 0; i < count * channels; i += channels) {
        const uint32_t alpha = gf_load(row, i + channels - 1, depth);
        if (gf_value_of(alpha, depth) == 0 || alpha == gf_full_sample(depth))
            continue;
        for (int c = i; c < i + channels - 1; c++) {
            if (depth == GF_F32)
                ((float *)row)[c] /= gf_bits_float(alpha);
            else
                gf_store(row, c, depth,
                         gf_rescale(GF_MIN(gf_load(row, c, depth), alpha), alpha, depth));
        }
    }
}

GF_INLINE void invert(uint8_t *row, int channels, int count, gf_depth depth)
{
    for (int i = 0; i < count * channels; i += channels)
        gf_store_value(row, i, depth, gf_full_value(depth) - gf_load_value(row, i, depth));
}

/* From XYZ to linear sRGB: as they stand, and after Bradford's adaptation of a D50 white. */
static const double from_xyz[3][3] = {{3.240479, -1.537150, -0.498535},
                                      {-0.969256, 1.875991, 0.041556},
                                      {0.055648, -0.204043, 1.057311}};
static const double from_xyz_d50[3][3] = {{3.1338561, -1.6168667, -0.4906146},
                                          {-0.9787684, 1.9161415, 0.0334540},
                                          {0.0719453, -0.2289914, 1.4052427}};

static double dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void xyz_to_rgb(float *pixel)
{
    const double xyz[3] = {pixel[0], pixel[1], pixel[2]};
    for (int c = 0; c < 3; c++)
        pixel[c] = (float)dot(from_xyz[c], xyz);
}

static void lab_to_rgb(const gf_tiff_pixels *p, uint8_t *pixel, gf_depth depth)
{
    static const double whites[2][3] = {{0.96422, 1, 0.82521}, {0.95047, 1, 1.08883}};
    const double knee = 6.0 / 29, full = gf_full_value(depth), unit = (full + 1) / 256;
    /* In ICC's encoding a and b are unsigned, and 16-bit lightness ends at 0xFF00. */
    const bool icc = p->photometric == PHOTOMETRIC_ICCLAB;
    const uint32_t sign = icc ? 0 : (gf_full_sample(depth) + 1) / 2;
    const double y = (gf_load(pixel, 0, depth) / (icc ? 255 * unit : full) * 100 + 16) / 116;
    const double a = (gf_load(pixel, 1, depth) ^ sign) / unit - 128;
    const double b = (gf_load(pixel, 2, depth) ^ sign) / unit - 128;
    double xyz[3] = {y + a / 500, y, y - b / 200};
    for (int c = 0; c < 3; c++) {
        const double t = xyz[c];
        xyz[c] = whites[p->d65][c] * (t > knee ? t * t * t : 3 * knee * knee * (t - 4.0 / 29));
    }
    for (int c = 0; c < 3; c++) {
        const double light = dot((p->d65 ? from_xyz : from_xyz_d50)[c], xyz);
        const double value =
            light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
        gf_store_value(pixel, c, depth, (float)(value * full));
    }
}

GF_INLINE void convert_run(const gf_tiff_pixels *p, const uint8_t *const *planes, int x, int count,
                           uint8_t *to, gf_depth depth)
{
    const int bytes = gf_sample_bytes(depth), channels = p->channels;
    if (!p->planar && p->samples == channels && p->bits == 8 * bytes)
        memcpy(to, planes[0] + (size_t)x * channels * bytes, (size_t)count * channels * bytes);
    else
        for (int c = 0; c < channels; c++)
            gather(channel_at(p, planes, c, x), p->bits, to + c * bytes, channels, count, depth);

    if (p->premultiplied)
        unpremultiply(to, channels, count, depth);
    if (p->photometric == PHOTOMETRIC_MINISWHITE)
        invert(to, channels, count, depth);
    for (int i = 0; is_lab(p) && i < count; i++)
        lab_to_rgb(p, to + i * channels * bytes, depth);
    for (int i = 0; p->photometric == PHOTOMETRIC_LOGLUV && i < count; i++)
        xyz_to_rgb((float *)to + i * channels);
}

void gf_tiff_convert_row(const gf_tiff_pixels *p, const uint8_t *const *planes, uint8_t *to,
                         int width)
{
    if (p->palette) {
        look_up(p, planes, to, width);
        return;
    }
    uint16_t inks[RUN * GF_TIFF_MAX_CHANNELS];
    const size_t pixel_bytes = (size_t)gf_channels(p->layout) * gf_sample_bytes(p->depth);
    for (int x = 0; x < width; x += RUN, to += RUN * pixel_bytes) {
        const int count = GF_MIN(width - x, RUN);
        GF_WITH_DEPTH(p->depth, convert_run, p, planes, x, count, p->inks ? (uint8_t *)inks : to);
        if (p->inks)
            gf_convert_row(p->inks, to, inks, count);
    }
}
