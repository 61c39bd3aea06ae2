#include "io/tiff/convert.h"

#include "io/colour/lab.h"
#include "io/samples.h"

enum { RUN = 512 }; /* pixels that are gathered at a time */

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

/* Stores samples `to_step` apart, scaled to the depth. */
GF_INLINE void gather(const gf_tiff_pixels *p, channel from, uint8_t *to, int to_step, int count,
                      gf_depth depth)
{
    const int bits = p->bits;
    if (depth == GF_F32) {
        const uint8_t *first = from.row + from.first * (bits / 8);
        if (p->remainder)
            gf_load_remainders((float *)to, to_step, first, from.step, count, p->type,
                               p->remainder);
        else
            gf_load_floats((float *)to, to_step, first, from.step, count, p->type);
        return;
    }
    if (bits == 8 * gf_sample_bytes(depth)) {
        for (int x = 0; x < count; x++)
            gf_store(to, x * to_step, depth, gf_load(from.row, from.first + x * from.step, depth));
        return;
    }
    const uint32_t max = (1u << bits) - 1;
    for (int x = 0; x < count; x++) {
        const size_t i = from.first + x * from.step;
        gf_store(to, x * to_step, depth,
                 bits == 1 ? (from.row[i / 8] >> (7 - i % 8) & 1) * gf_full_sample(depth)
                           : gf_rescale(stored_level(from.row, i, bits), max, depth));
    }
}

static channel channel_at(const gf_tiff_pixels *p, const uint8_t *const *planes, int c, size_t x)
{
    return p->planar ? (channel){planes[c], x, 1}
                     : (channel){planes[0], x * p->samples + p->sample_of[c], p->samples};
}

static void look_up(const gf_tiff_pixels *p, const uint8_t *const *planes, uint8_t *to, int width)
{
    const int channels = gf_channels(p->layout);
    const channel indices = channel_at(p, planes, 0, 0);
    for (int x = 0; x < width; x++)
        memcpy(to + x * channels, p->palette[stored_level(indices.row, x * indices.step, p->bits)],
               3);
    if (channels == 4)
        gather(p, channel_at(p, planes, 1, 0), to + 3, channels, width, GF_U8);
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

GF_INLINE void lab_to_rgb(const gf_tiff_pixels *p, uint8_t *pixels, int count, gf_depth depth)
{
    _Static_assert((int)RUN <= GF_LAB_RUN, "a run fits the planes");
    static const double whites[2][3] = {{0.96422, 1, 0.82521}, {0.95047, 1, 1.08883}};
    gf_lab_space space = {0};
    for (int c = 0; c < 3; c++)
        for (int k = 0; k < 3; k++)
            space.weights[c][k] =
                (float)((p->d65 ? from_xyz : from_xyz_d50)[c][k] * whites[p->d65][k]);

    /* In ICC's encoding a and b are unsigned, and 16-bit lightness ends at 0xFF00. */
    const bool icc = p->photometric == PHOTOMETRIC_ICCLAB;
    const float full = gf_full_value(depth), unit = (full + 1) / 256;
    const float percent = 100 / (icc ? 255 * unit : full);
    const uint32_t sign = icc ? 0 : (gf_full_sample(depth) + 1) / 2;
    gf_lab_planes lab;
    for (int i = 0; i < count; i++) {
        lab[0][i] = gf_load_value(pixels, i * p->channels, depth) * percent;
        for (int c = 1; c < 3; c++)
            lab[c][i] =
                gf_value_of(gf_load(pixels, i * p->channels + c, depth) ^ sign, depth) / unit - 128;
    }
    gf_lab_converter()(&space, lab, pixels,
                       (gf_shape){count, 1, gf_layout_of(3, p->channels > 3, false), depth});
}

static bool is_as_held(const gf_tiff_pixels *p)
{
    bool same = !p->planar && p->samples == p->channels && p->type == GF_SAMPLES_AS_HELD &&
                p->bits == 8 * gf_sample_bytes(p->depth);
    for (int c = 0; c < p->channels; c++)
        same &= p->sample_of[c] == c;
    return same;
}

GF_INLINE void convert_run(const gf_tiff_pixels *p, const uint8_t *const *planes, int x, int count,
                           uint8_t *to, gf_depth depth)
{
    const int bytes = gf_sample_bytes(depth), channels = p->channels;
    if (is_as_held(p))
        memcpy(to, planes[0] + (size_t)x * channels * bytes, (size_t)count * channels * bytes);
    else
        for (int c = 0; c < channels; c++)
            gather(p, channel_at(p, planes, c, x), to + c * bytes, channels, count, depth);

    if (p->remainder)
        return;
    if (p->premultiplied)
        unpremultiply(to, channels, count, depth);
    if (p->photometric == PHOTOMETRIC_MINISWHITE)
        invert(to, channels, count, depth);
    if (p->lab)
        lab_to_rgb(p, to, count, depth);
    for (int i = 0; p->photometric == PHOTOMETRIC_LOGLUV && i < count; i++)
        xyz_to_rgb((float *)to + i * channels);
}

void gf_tiff_copy_sample(const gf_tiff_pixels *p, const uint8_t *row, int sample, uint8_t *to,
                         int width)
{
    const channel from = {row, sample, p->samples};
    GF_WITH_DEPTH(p->depth, gather, p, from, to, 1, width);
}

void gf_tiff_convert_row(const gf_tiff_pixels *p, const uint8_t *const *planes, uint8_t *to,
                         int width)
{
    if (p->indices) {
        const channel indices = channel_at(p, planes, 0, 0);
        for (int x = 0; x < width; x++)
            to[x] = stored_level(indices.row, x * indices.step, p->bits);
        return;
    }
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
