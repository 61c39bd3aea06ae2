/* What a JPEG's header tells the kernels that decode it. */
#ifndef GF_IO_JPEG_GPU_FRAME_H
#define GF_IO_JPEG_GPU_FRAME_H

#include <stdlib.h>

#include "io/jpeg/gpu/dct.h"
#include "io/jpeg/gpu/planes.h"

#ifdef __CUDA_ARCH__
#define GF_UNROLL _Pragma("unroll")
#else
#define GF_UNROLL
#endif

/* A unit has its blocks of luma, by rows, and then one of Cb and one of Cr unless it is grey. */
typedef struct gf_jpeg_units {
    int lumas, lumas_across, blocks; /* of each */
    int across, count;
} gf_jpeg_units;

typedef struct gf_jpeg_frame {
    gf_jpeg_units units;
    gf_planes planes;
    uint8_t steps[3][GF_JPEG_BLOCK]; /* of quantisation, by rows */
} gf_jpeg_frame;

/* A block's quantised coefficients, in zigzag order. */
typedef struct __attribute__((aligned(16))) gf_jpeg_levels {
    int16_t of[GF_JPEG_BLOCK];
} gf_jpeg_levels;

/* 0 for Y, 1 for Cb and 2 for Cr. A slot is a block's place in its unit. */
GF_INLINE int gf_component_of_slot(gf_jpeg_units units, int slot)
{
    return GF_MAX(slot - units.lumas + 1, 0);
}

/* Adds to a component's mean, and gives it. An index would move the means out of registers. */
GF_INLINE int gf_move_mean(int means[3], int component, int change)
{
    means[0] += change & -(component == 0);
    means[1] += change & -(component == 1);
    means[2] += change & -(component == 2);
    return (means[0] & -(component == 0)) | (means[1] & -(component == 1)) |
           (means[2] & -(component == 2));
}

#endif
