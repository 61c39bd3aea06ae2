/* The order in which JPEG stores a block's coefficients: their places, counted by rows. */
#ifndef GF_IO_JPEG_ZIGZAG_H
#define GF_IO_JPEG_ZIGZAG_H

#include <stdint.h>

#include "core/compiler.h"

/* A function, so that device code has the table too. */
GF_INLINE int gf_jpeg_zigzag(int rank)
{
    static const uint8_t places[64] = {
        0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
        41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
        30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
    };
    return places[rank];
}

#endif
