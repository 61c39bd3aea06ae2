/*
 * The arithmetic of a baseline JPEG encoder, for C and CUDA. It rounds and pads wherever libjpeg
 * does, so a strip has the very bytes that io/jpeg/write.c gets from that.
 *
 * A strip's scratch holds its blocks of coefficients, each in zigzag order. The CUDA kernels
 * keep its bytes after them, if they fit a quarter as much room. The steps' table has
 * the codes of luma and of chroma.
 */
#ifndef GF_IO_JPEG_GPU_STRIPS_H
#define GF_IO_JPEG_GPU_STRIPS_H

#include "io/bytes.h"
#include "io/gpu/strips.h"
#include "io/jpeg/gpu/dct.h"

GF_BEGIN_C

enum { GF_JPEG_SIXTEEN_ZEROS = 0xF0, GF_JPEG_KEPT_BYTES = 32 /* for each block */ };

/* Some bits of the file: their value << 5 | their number. */
typedef uint32_t gf_jpeg_code;

typedef struct gf_jpeg_codes {
    gf_jpeg_code dc[16], ac[256]; /* by symbol */
} gf_jpeg_codes;

/* Of each pair, the first serves luma and the second chroma. */
typedef struct gf_jpeg_strips {
    gf_strips strips;
    int across, down; /* blocks of luma in a unit */
    int unit_blocks, units_across;
    uint8_t rank[GF_JPEG_BLOCK];           /* a coefficient's place in the zigzag */
    uint16_t divisor[2][GF_JPEG_BLOCK];    /* with the factor of 8 that the transform leaves */
    uint32_t reciprocal[2][GF_JPEG_BLOCK]; /* 2^32 / divisor, rounded up */
} gf_jpeg_strips;

gf_kernel gf_jpeg_measure_ref, gf_jpeg_measure_cuda, gf_jpeg_emit_ref, gf_jpeg_emit_cuda;

GF_INLINE int gf_jpeg_units_in(const gf_jpeg_strips *s, int rows)
{
    return s->units_across * GF_DIV_UP(rows, GF_JPEG_SIDE * s->down);
}

/* 0 for Y, 1 for Cb and 2 for Cr. A slot is a block's place in its unit. */
GF_INLINE int gf_jpeg_component(const gf_jpeg_strips *s, int slot)
{
    return GF_MAX(slot - s->across * s->down + 1, 0);
}

/* The strip's last block of the same component before this one; negative if there is none. */
GF_INLINE int gf_jpeg_predecessor(const gf_jpeg_strips *s, int block)
{
    const int slot = block % s->unit_blocks, lumas = s->across * s->down;
    return block - (slot == 0 ? s->unit_blocks - lumas + 1 : slot < lumas ? 1 : s->unit_blocks);
}

typedef struct gf_jpeg_block {
    int x, y; /* of its first pixel */
    int component;
    bool filler; /* it lies outside the image, and repeats the mean of the block at x, y */
} gf_jpeg_block;

GF_INLINE gf_jpeg_block gf_jpeg_locate(const gf_jpeg_strips *s, const gf_view *strip, int unit,
                                       int slot)
{
    const int left = unit % s->units_across * s->across * GF_JPEG_SIDE;
    const int top = strip->top + unit / s->units_across * s->down * GF_JPEG_SIDE;
    gf_jpeg_block block = {left, top, gf_jpeg_component(s, slot), false};
    for (; block.component == 0; slot--, block.filler = true) {
        block.x = left + slot % s->across * GF_JPEG_SIDE;
        block.y = top + slot / s->across * GF_JPEG_SIDE;
        if (block.x < strip->shape.width && block.y < strip->shape.height)
            break;
    }
    return block;
}

/* Eight pixels from `x`, which is a multiple of 8. The last column stands in for any beyond. */
GF_INLINE void gf_jpeg_load(uint8_t *pixels, const gf_view *strip, int x, int y, int channels)
{
    const uint8_t *row = gf_row(strip, GF_MIN(y, strip->shape.height - 1));
    const int last = strip->shape.width - 1;
    if (x + GF_JPEG_SIDE - 1 <= last) {
        uint64_t words[3];
        for (int i = 0; i < channels; i++)
            words[i] = ((const uint64_t *)(row + x * channels))[i];
        memcpy(pixels, words, GF_JPEG_SIDE * channels);
        return;
    }
    for (int i = 0; i < GF_JPEG_SIDE; i++)
        for (int c = 0; c < channels; c++)
            pixels[i * channels + c] = row[GF_MIN(x + i, last) * channels + c];
}

/* Adds a component of eight pixels to `sums`: each to its own, or two to one. */
GF_INLINE void gf_jpeg_add_pixels(int *sums, const gf_view *strip, int x, int y, int component,
                                  int pixels_a_sum)
{
    const int red = component == 0 ? 19595 : component == 1 ? -11059 : 32768;
    const int green = component == 0 ? 38470 : component == 1 ? -21709 : -27439;
    const int blue = component == 0 ? 7471 : component == 1 ? 32768 : -5329;
    const int offset = component == 0 ? 32768 : (128 << 16) + 32767;
    uint8_t rgb[3 * GF_JPEG_SIDE];
    gf_jpeg_load(rgb, strip, x, y, 3);
    for (int i = 0; i < GF_JPEG_SIDE; i++)
        sums[i / pixels_a_sum] +=
            (red * rgb[3 * i] + green * rgb[3 * i + 1] + blue * rgb[3 * i + 2] + offset) >> 16;
}

/* One row of a block's samples, centred on zero. */
GF_INLINE void gf_jpeg_sample(int *samples, const gf_jpeg_strips *s, const gf_view *strip,
                              gf_jpeg_block block, int row)
{
    for (int i = 0; i < GF_JPEG_SIDE; i++)
        samples[i] = 0;
    if (strip->shape.layout == GF_GRAY) {
        uint8_t gray[GF_JPEG_SIDE];
        gf_jpeg_load(gray, strip, block.x, block.y + row, 1);
        for (int i = 0; i < GF_JPEG_SIDE; i++)
            samples[i] = gray[i];
    } else if (block.component == 0 || s->across == 1) {
        gf_jpeg_add_pixels(samples, strip, block.x, block.y + row, block.component, 1);
    } else {
        /* Below the image it is the last row of means that repeats, not the last of pixels. */
        const int top = GF_MIN(block.y + row * s->down, (strip->shape.height - 1) & -s->down);
        for (int y = top; y < top + s->down; y++) {
            gf_jpeg_add_pixels(samples, strip, block.x, y, block.component, 2);
            gf_jpeg_add_pixels(samples + 4, strip, block.x + GF_JPEG_SIDE, y, block.component, 2);
        }
        for (int i = 0; i < GF_JPEG_SIDE; i++) /* halves go down and up by turns */
            samples[i] = (samples[i] + s->down - 1 + i % 2) >> s->down;
    }
    for (int i = 0; i < GF_JPEG_SIDE; i++)
        samples[i] -= 128;
}

/* Coefficient `k` of a block, counted by rows. Halves round away from zero. */
GF_INLINE int16_t gf_jpeg_quantise(const gf_jpeg_strips *s, gf_jpeg_block block, int k, int value)
{
    const int table = block.component > 0;
    const uint32_t size = (value < 0 ? -value : value) + s->divisor[table][k] / 2;
    const int level = (int)((uint64_t)size * s->reciprocal[table][k] >> 32);
    return (int16_t)(block.filler && k > 0 ? 0 : value < 0 ? -level : level);
}

/* The code of a value and the zeros before it, fewer than 16, followed by the value's bits. */
GF_INLINE gf_jpeg_code gf_jpeg_code_of(const gf_jpeg_code *codes, int zeros, int value)
{
    const int size = gf_bit_width(value < 0 ? -value : value);
    const gf_jpeg_code code = codes[zeros * 16 + size];
    const uint32_t bits = (value - (value < 0)) & ((1 << size) - 1);
    return (code >> 5 << size | bits) << 5 | (code % 32 + size);
}

/* The second byte of the marker after a strip: the image's end, or the next of eight restarts. */
GF_INLINE uint8_t gf_jpeg_marker_after(const gf_jpeg_strips *s, const gf_view *strip)
{
    return strip->bottom == strip->shape.height ? 0xD9 : 0xD0 + strip->top / s->strips.rows % 8;
}

GF_END_C

#endif
