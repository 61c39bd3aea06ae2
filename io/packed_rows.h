/* Rows of 1, 2, 4 or 8 bits a sample, from the high bit down, as PNG and TIFF store them. */
#ifndef GF_IO_PACKED_ROWS_H
#define GF_IO_PACKED_ROWS_H

#include "core/error.h"
#include "core/image.h"

GF_INLINE size_t gf_packed_bytes(size_t samples, int bits)
{
    return GF_DIV_UP(samples * bits, 8);
}

/* The 8-bit greys that so many bits can store are the multiples of this. */
GF_INLINE int gf_gray_step(int bits)
{
    return UINT8_MAX / ((1 << bits) - 1);
}

/* The samples are 8-bit greys, or else indices. It fails if one does not fit. Zeros end the row. */
bool gf_pack_row(uint8_t *out, const uint8_t *samples, int count, int bits, bool gray,
                 gf_error *err);

/* Gives each sample's entry in `table`. */
void gf_unpack_row(uint8_t *out, const uint8_t *packed, int count, int bits, const uint8_t *table);

#endif
