#include "io/heif/planes.h"

#include "core/pixel.h"

/* A row's sample, times `scale` and plus `offset`, is on the planes' scale. */
typedef struct source {
    const gf_view *image;
    int channels;
    float scale, offset;
} source;

static source source_of(const gf_view *image, int bits, bool narrow)
{
    const float white = (float)((1 << bits) - 1), stretch = narrow ? 255.0f / 219 : 1;
    return (source){image, gf_channels(image->shape.layout),
                    stretch * white / (image->shape.depth == GF_U8 ? 255.0f : 65535.0f),
                    narrow ? -16 * white / 219 : 0};
}

static float sample_at(const source *s, int x, int y, int channel)
{
    const uint32_t value =
        gf_load(gf_row(s->image, y), x * s->channels + channel, s->image->shape.depth);
    return (float)value * s->scale + s->offset;
}

static void store(const gf_heif_planes *planes, int plane, int x, int y, float value)
{
    const int white = (1 << planes->bits) - 1, nearest = (int)(value + 0.5f);
    gf_store(planes->data[plane] + (ptrdiff_t)y * planes->stride[plane], x,
             planes->bits > 8 ? GF_U16 : GF_U8, GF_CLAMP(nearest, 0, white));
}

static void copy_channel(const gf_heif_planes *planes, int plane, const source *s, int channel)
{
    for (int y = 0; y < planes->height; y++)
        for (int x = 0; x < planes->width; x++)
            store(planes, plane, x, y, sample_at(s, x, y, channel));
}

typedef struct weights {
    float red, green, blue;
} weights;

static void fill_luma(const gf_heif_planes *planes, const source *s, weights k)
{
    for (int y = 0; y < planes->height; y++)
        for (int x = 0; x < planes->width; x++)
            store(planes, 0, x, y,
                  k.red * sample_at(s, x, y, 0) + k.green * sample_at(s, x, y, 1) +
                      k.blue * sample_at(s, x, y, 2));
}

/* Each sample is of the mean of the pixels that it covers. */
static void fill_chroma(const gf_heif_planes *planes, const source *s, weights k)
{
    const int across = planes->chroma != GF_HEIF_444, down = planes->chroma == GF_HEIF_420;
    const float zero = (float)(1 << (planes->bits - 1));
    for (int y = 0; y < planes->height; y += 1 + down) {
        const int below = GF_MIN(y + down, planes->height - 1);
        for (int x = 0; x < planes->width; x += 1 + across) {
            const int right = GF_MIN(x + across, planes->width - 1);
            float rgb[3];
            for (int c = 0; c < 3; c++)
                rgb[c] = (sample_at(s, x, y, c) + sample_at(s, right, y, c) +
                          sample_at(s, x, below, c) + sample_at(s, right, below, c)) /
                         4;
            const float luma = k.red * rgb[0] + k.green * rgb[1] + k.blue * rgb[2];
            store(planes, 1, x >> across, y >> down, zero + (rgb[2] - luma) / (2 - 2 * k.blue));
            store(planes, 2, x >> across, y >> down, zero + (rgb[0] - luma) / (2 - 2 * k.red));
        }
    }
}

void gf_fill_colour_planes(const gf_heif_planes *planes, const gf_view *image, int matrix,
                           bool narrow)
{
    const source s = source_of(image, planes->bits, narrow);
    const weights k = matrix == GF_NCLX_BT2020 ? (weights){0.2627f, 0.678f, 0.0593f}
                                               : (weights){0.299f, 0.587f, 0.114f};
    if (planes->chroma == GF_HEIF_GRAY) {
        copy_channel(planes, 0, &s, 0);
    } else if (matrix == GF_NCLX_IDENTITY) {
        for (int plane = 0; plane < 3; plane++)
            copy_channel(planes, plane, &s, (plane + 1) % 3);
    } else {
        fill_luma(planes, &s, k);
        fill_chroma(planes, &s, k);
    }
}

void gf_fill_alpha_plane(const gf_heif_planes *plane, const gf_view *image)
{
    const source s = source_of(image, plane->bits, false);
    copy_channel(plane, 0, &s, s.channels - 1);
}

bool gf_fits_in_bits(const gf_view *image, int bits)
{
    const uint32_t white = (1 << bits) - 1;
    for (int y = 0; y < image->shape.height; y++) {
        for (int i = 0; i < gf_row_samples(image->shape); i++) {
            const uint32_t value = gf_load(gf_row(image, y), i, GF_U16);
            const uint32_t coded = (value * white + UINT16_MAX / 2) / UINT16_MAX;
            if ((coded * UINT16_MAX + white / 2) / white != value)
                return false;
        }
    }
    return true;
}
