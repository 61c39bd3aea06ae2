/*
 * The cosine transform of Loeffler, Ligtenberg and Moschytz in 13-bit fixed point, for C and CUDA.
 * It rounds where libjpeg's accurate integer transforms do. Each function does one line in place,
 * and the first of a block's two directions keeps two extra bits for the second.
 */
#ifndef GF_IO_JPEG_GPU_DCT_H
#define GF_IO_JPEG_GPU_DCT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/compiler.h"

enum { GF_JPEG_SIDE = 8, GF_JPEG_BLOCK = 64 };

GF_INLINE int gf_dct_descale(int value, int bits)
{
    return (value + (1 << (bits - 1))) >> bits;
}

/* The matrices of these two parts are symmetric, so they serve both ways. */
GF_INLINE void gf_dct_rotate(int *out, int p, int q)
{
    const int both = 4433 * (p + q);
    out[0] = both + 6270 * p;
    out[1] = both - 15137 * q;
}

GF_INLINE void gf_dct_odd(int *out, int a, int b, int c, int d)
{
    const int all = 9633 * (a + b + c + d);
    const int ad = -7373 * (a + d), bc = -20995 * (b + c);
    const int bd = all - 16069 * (b + d), ac = all - 3196 * (a + c);
    out[0] = 12299 * a + ad + ac;
    out[1] = 25172 * b + bc + bd;
    out[2] = 16819 * c + bc + ac;
    out[3] = 2446 * d + ad + bd;
}

/* Rows go first. The coefficients come out eight times too large. */
GF_INLINE void gf_dct_forward(int *v, bool first)
{
    const int outer = v[0] + v[7] + v[3] + v[4], inner = v[1] + v[6] + v[2] + v[5];
    int turned[2], odd[4];
    gf_dct_rotate(turned, v[0] + v[7] - v[3] - v[4], v[1] + v[6] - v[2] - v[5]);
    gf_dct_odd(odd, v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4]);
    const int even[] = {8192 * (outer + inner), turned[0], 8192 * (outer - inner), turned[1]};
    for (int i = 0; i < GF_JPEG_SIDE; i++)
        v[i] = gf_dct_descale((i % 2 ? odd : even)[i / 2], first ? 11 : 15);
}

/* Columns go first. Gives `side` samples: 8, or at a smaller scale the means of 2, 4 or all. */
GF_INLINE void gf_dct_inverse(int *v, int side, bool first)
{
    int even[4] = {8192 * v[0]}, odd[4] = {0}, shift = first ? 11 : 18;
    if (side == 8) {
        const int sum = 8192 * (v[0] + v[4]), difference = 8192 * (v[0] - v[4]);
        int turned[2];
        gf_dct_rotate(turned, v[2], v[6]);
        even[0] = sum + turned[0];
        even[1] = difference + turned[1];
        even[2] = difference - turned[1];
        even[3] = sum - turned[0];
        gf_dct_odd(odd, v[1], v[3], v[5], v[7]);
    } else if (side == 4) {
        const int turned = 15137 * v[2] - 6270 * v[6];
        even[0] = 16384 * v[0] + turned;
        even[1] = 16384 * v[0] - turned;
        odd[0] = 20995 * v[1] + 7373 * v[3] - 4926 * v[5] - 4176 * v[7];
        odd[1] = 8697 * v[1] - 17799 * v[3] + 11893 * v[5] - 1730 * v[7];
        shift += 1;
    } else if (side == 2) {
        even[0] = 32768 * v[0];
        odd[0] = 29692 * v[1] - 10426 * v[3] + 6967 * v[5] - 5906 * v[7];
        shift += 2;
    }
    for (int i = 0; 2 * i < side; i++) {
        v[i] = gf_dct_descale(even[i] + odd[i], shift);
        v[side - 1 - i] = gf_dct_descale(even[i] - odd[i], shift);
    }
}

/* The lowest `count` bytes, in one aligned store. */
GF_INLINE void gf_store_samples(uint8_t *out, uint64_t samples, int count)
{
    if (count == 8)
        *(uint64_t *)out = samples;
    else if (count == 4)
        *(uint32_t *)out = (uint32_t)samples;
    else if (count == 2)
        *(uint16_t *)out = (uint16_t)samples;
    else
        *out = (uint8_t)samples;
}

/* Writes the first `rows` of the block's samples. */
GF_INLINE void gf_dct_samples(uint8_t *out, int stride, int rows, const int16_t *block, int side)
{
    int columns[GF_JPEG_SIDE][GF_JPEG_SIDE];
    for (int x = 0; x < GF_JPEG_SIDE; x++) {
        for (int y = 0; y < GF_JPEG_SIDE; y++)
            columns[x][y] = block[y * GF_JPEG_SIDE + x];
        gf_dct_inverse(columns[x], side, true);
    }
    for (int y = 0; y < side; y++) {
        int row[GF_JPEG_SIDE];
        for (int x = 0; x < GF_JPEG_SIDE; x++)
            row[x] = columns[x][y];
        gf_dct_inverse(row, side, false);
        uint64_t samples = 0;
        for (int x = 0; x < side; x++)
            samples |= (uint64_t)GF_CLAMP(row[x] + 128, 0, 255) << 8 * x;
        if (y < rows)
            gf_store_samples(out + (size_t)y * stride, samples, side);
    }
}

/* `full` has a word for each row, as gf_dct_samples() stores it. */
GF_INLINE void gf_dct_edge_means(uint8_t *out, int stride, int rows, const uint64_t *full, int side,
                                 int width, int height)
{
    const uint64_t hidden = width < GF_JPEG_SIDE ? UINT64_MAX << 8 * width : 0;
    const int span = GF_JPEG_SIDE / side, last = GF_MIN(width, GF_JPEG_SIDE) - 1;
    uint64_t row = 0;
    for (int y = 0; y < side; y++) {
        int sums[GF_JPEG_SIDE / 2] = {0};
        for (int v = y * span; v < (y + 1) * span; v++) {
            if (v < height) /* a variable index would move `full` out of registers */
                row = full[v];
            const uint64_t repeated = (row >> 8 * last & 0xFF) * 0x0101010101010101;
            const uint64_t shown = (row & ~hidden) | (repeated & hidden);
            for (int u = 0; u < GF_JPEG_SIDE; u++)
                sums[u / span] += (uint8_t)(shown >> 8 * u);
        }
        for (int x = 0; x < side && y < rows; x++)
            out[(size_t)y * stride + x] = (uint8_t)((sums[x] + span * span / 2) / (span * span));
    }
}

/*
 * gf_dct_samples() at a smaller scale, for a block of which only `width` by `height` samples are in
 * the picture. The last of those stand in for the hidden ones before the means are taken.
 */
GF_INLINE void gf_dct_edge_samples(uint8_t *out, int stride, int rows, const int16_t *block,
                                   int side, int width, int height)
{
    uint64_t full[GF_JPEG_SIDE];
    gf_dct_samples((uint8_t *)full, GF_JPEG_SIDE, GF_JPEG_SIDE, block, GF_JPEG_SIDE);
    if (side == 4)
        gf_dct_edge_means(out, stride, rows, full, 4, width, height);
    else if (side == 2)
        gf_dct_edge_means(out, stride, rows, full, 2, width, height);
    else
        gf_dct_edge_means(out, stride, rows, full, 1, width, height);
}

#endif
