/* From filtered rows to the pixels that a reader delivers, for the reference and CUDA alike. */
#ifndef GF_IO_PNG_GPU_UNFILTER_H
#define GF_IO_PNG_GPU_UNFILTER_H

#include "io/png/filter.h"
#include "io/png/gpu/decode_steps.h"

/* How many bytes to the left a filter looks. */
GF_INLINE int gf_png_filter_reach(const gf_png_image *image)
{
    return GF_DIV_UP(image->channels * image->bits, 8);
}

GF_INLINE void gf_png_look_up(const gf_png_image *image, uint8_t *to, const uint8_t *row, int x)
{
    const int bits = image->bits, at = x * bits, channels = gf_channels(image->shape.layout);
    const uint8_t *pixel = image->palette[row[at / 8] >> (8 - bits - at % 8) & ((1 << bits) - 1)];
    for (int c = 0; c < channels; c++)
        to[x * channels + c] = pixel[c];
}

GF_INLINE void gf_png_apply_key(const gf_png_image *image, uint8_t *to, const uint8_t *row, int x)
{
    const int sample_bytes = image->bits / 8, size = image->channels * sample_bytes;
    const uint8_t *from = row + x * size;
    bool opaque = false;
    for (int c = 0; c < image->channels; c++)
        opaque |= (sample_bytes == 2 ? ((const uint16_t *)from)[c] : from[c]) != image->key[c];
    for (int i = 0; i < size + sample_bytes; i++)
        to[x * (size + sample_bytes) + i] = i < size ? from[i] : opaque ? UINT8_MAX : 0;
}

GF_INLINE void gf_png_expand_pixel(const gf_png_image *image, uint8_t *buffer, int x, int y)
{
    const uint8_t *row = buffer + image->rows + y * image->row_stride;
    uint8_t *to = buffer + image->pixels + y * image->pixel_stride;
    if (image->expansion == GF_PNG_BY_PALETTE)
        gf_png_look_up(image, to, row, x);
    else
        gf_png_apply_key(image, to, row, x);
}

#endif
