/* gf_dct_edge_samples(), in loops that the compiler vectorises. */
#include "io/jpeg/edges.h"

#include "io/jpeg/gpu/dct.h"

enum { SIDE = GF_JPEG_SIDE };

/* False for a block far beyond what a picture can give, which would overflow the transform. */
GF_INLINE bool dequantize(int *restrict block, const JCOEF *coded, const UINT16 *steps)
{
    enum { LIMIT = 2048 };
    int energy = 0;
    for (int k = 0; k < DCTSIZE2; k++) {
        block[k] = GF_CLAMP(coded[k] * steps[k], -LIMIT, LIMIT);
        energy += block[k] * block[k];
    }
    return energy < LIMIT * LIMIT;
}

/* Transforms the lines of `in`, whose samples are `along` apart, into the columns of `out`. */
GF_INLINE void transform_lines(int *restrict out, const int *restrict in, int along, bool first)
{
#pragma GCC unroll 1
    for (int line = 0; line < SIDE; line++) {
        int v[SIDE];
        for (int i = 0; i < SIDE; i++)
            v[i] = in[i * along + line * (SIDE / along)];
        gf_dct_inverse(v, SIDE, first);
        for (int i = 0; i < SIDE; i++)
            out[i * SIDE + line] = first ? v[i] : GF_CLAMP(v[i] + 128, 0, 255);
    }
}

/* `samples` are counted by columns. */
GF_INLINE void store_means(JSAMPARRAY rows, JDIMENSION column, const int *samples, int side,
                           int width, int height)
{
    const int span = SIDE / side;
    for (int x = 0; x < side; x++) {
        int sums[SIDE] = {0};
        for (int u = x * span; u < (x + 1) * span; u++)
            for (int v = 0; v < SIDE; v++)
                sums[v] += samples[GF_MIN(u, width - 1) * SIDE + v];
        for (int y = 0; y < side; y++) {
            unsigned sum = span * span / 2;
            for (int v = y * span; v < (y + 1) * span; v++)
                sum += sums[GF_MIN(v, height - 1)];
            rows[y][column + x] = (JSAMPLE)(sum / (span * span));
        }
    }
}

bool GF_ISA_NAME(gf_jpeg_edge_block)(JSAMPARRAY rows, JDIMENSION column, const JCOEF *coded,
                                     const UINT16 *steps, int side, int width, int height)
{
    int block[DCTSIZE2], columns[DCTSIZE2];
    if (!dequantize(block, coded, steps))
        return false;
    transform_lines(columns, block, SIDE, true);
    transform_lines(block, columns, 1, false);
    if (side == 4)
        store_means(rows, column, block, 4, width, height);
    else if (side == 2)
        store_means(rows, column, block, 2, width, height);
    else
        store_means(rows, column, block, 1, width, height);
    return true;
}
