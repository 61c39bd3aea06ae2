/* How a file stores pixels, where that is not how they are held in memory. */
#ifndef GF_IO_STORAGE_H
#define GF_IO_STORAGE_H

#include "core/image.h"

/* The types after the first are held as floats, with their values as they stand. */
typedef enum gf_sample_type {
    GF_SAMPLES_AS_HELD, /* unsigned integers of up to 16 bits, or 32-bit floats */
    GF_SAMPLES_INT8,
    GF_SAMPLES_INT16,
    GF_SAMPLES_INT32,
    GF_SAMPLES_UINT32,
    GF_SAMPLES_FLOAT16,
    GF_SAMPLES_FLOAT64,
} gf_sample_type;

enum { GF_PALETTE_MAX = 256 };

typedef struct gf_palette {
    int count;                        /* 0 if there is none */
    uint16_t rgba[GF_PALETTE_MAX][4]; /* an 8-bit value times 257 */
} gf_palette;

#endif
