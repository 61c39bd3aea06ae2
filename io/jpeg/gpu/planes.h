/* From a JPEG's planes to pixels, with libjpeg's smooth upsampling and its rounding throughout. */
#ifndef GF_IO_JPEG_GPU_PLANES_H
#define GF_IO_JPEG_GPU_PLANES_H

#include "core/step.h"

GF_BEGIN_C

typedef struct gf_plane {
    size_t offset; /* from the first plane's start */
    int width, height, stride;
    int side;                    /* of a block: 8 samples, or 4, 2 or 1 at a smaller scale */
    int full_width, full_height; /* as the file has it; needed only at a smaller scale */
} gf_plane;

/* Y alone, or Y, Cb and Cr, in one block of memory. Chroma is at least three samples wide. */
typedef struct gf_planes {
    int count;
    int across, down; /* pixels that share a sample of chroma: 1 or 2 */
    gf_plane of[3];
    size_t size;
} gf_planes;

/* For an image decoded at `eighths` of its size, whose units have so many blocks of luma. */
gf_planes gf_planes_of(gf_shape shape, int eighths, int across, int down);

/* Their step's arguments are the planes, and its input starts where those do. */
extern const gf_kernels gf_merge_planes;
gf_kernel gf_merge_planes_cuda;

/*
 * Three parts of the sample that a pixel lies in, and one of the next on the pixel's side. At the
 * smallest scale libjpeg takes the sample alone.
 */
GF_INLINE int gf_chroma_at(const gf_planes *planes, const uint8_t *data, int component, int x,
                           int y)
{
    const gf_plane *plane = &planes->of[component];
    const int column = x >> (planes->across - 1), row = y >> (planes->down - 1);
    const bool smooth = plane->side > 1;
    const bool wide = smooth && planes->across == 2, tall = smooth && planes->down == 2;
    const int beside = wide ? GF_CLAMP(column + x % 2 * 2 - 1, 0, plane->width - 1) : column;
    const int beyond = tall ? GF_CLAMP(row + y % 2 * 2 - 1, 0, plane->height - 1) : row;
    const uint8_t *near = data + plane->offset + (size_t)row * plane->stride;
    const uint8_t *far = data + plane->offset + (size_t)beyond * plane->stride;
    /* Halves round up and down by turns. */
    const int bias = wide && tall ? 8 - x % 2 : 4 + (wide ? x : y) % 2 * 4;
    return (9 * near[column] + 3 * (near[beside] + far[column]) + far[beside] + bias) >> 4;
}

GF_INLINE uint8_t gf_shifted_luma(int luma, int shift)
{
    const int value = luma + ((shift + 32768) >> 16);
    return (uint8_t)GF_CLAMP(value, 0, 255);
}

GF_INLINE void gf_merge_pixel(uint8_t *pixel, const gf_planes *planes, const uint8_t *data, int x,
                              int y)
{
    const uint8_t luma = data[(size_t)y * planes->of[0].stride + x];
    if (planes->count == 1) {
        *pixel = luma;
        return;
    }
    const int blue = gf_chroma_at(planes, data, 1, x, y) - 128;
    const int red = gf_chroma_at(planes, data, 2, x, y) - 128;
    pixel[0] = gf_shifted_luma(luma, 91881 * red);
    pixel[1] = gf_shifted_luma(luma, -22554 * blue - 46802 * red);
    pixel[2] = gf_shifted_luma(luma, 116130 * blue);
}

GF_END_C

#endif
