/* Palettes and their indices, as PNG, GIF and BMP store them. */
#ifndef GF_IO_INDICES_H
#define GF_IO_INDICES_H

#include <string.h>

#include "io/storage.h"

/* Appends a colour of 8-bit red, green and blue. */
static inline void gf_palette_add(gf_palette *palette, const void *rgb, int alpha)
{
    uint16_t *entry = palette->rgba[palette->count++];
    for (int c = 0; c < 3; c++)
        entry[c] = ((const uint8_t *)rgb)[c] * 257;
    entry[3] = alpha * 257;
}

static inline uint8_t gf_palette_byte(const gf_palette *palette, int index, int channel)
{
    return (palette->rgba[index][channel] + 128) / 257;
}

/* The fewest of 1, 2, 4 and 8 bits that can number so many colours. */
static inline int gf_index_bits(int colors)
{
    return colors <= 2 ? 1 : colors <= 4 ? 2 : colors <= 16 ? 4 : 8;
}

static inline int gf_highest_index(const uint8_t *indices, int count)
{
    uint8_t highest = 0;
    for (int i = 0; i < count; i++)
        highest = GF_MAX(highest, indices[i]);
    return highest;
}

/* From the high bit down. Zeros fill the last byte. */
static inline void gf_pack_indices(uint8_t *out, const uint8_t *indices, int count, int bits)
{
    if (bits == 8) {
        memcpy(out, indices, count);
        return;
    }
    for (int x = 0; x < count;) {
        unsigned byte = 0;
        for (int shift = 8 - bits; shift >= 0 && x < count; shift -= bits)
            byte |= indices[x++] << shift;
        *out++ = byte;
    }
}

#endif
