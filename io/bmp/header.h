/* All that comes before a BMP file's pixels, in any of Windows' and OS/2's versions. */
#ifndef GF_IO_BMP_HEADER_H
#define GF_IO_BMP_HEADER_H

#include "io/fs/span.h"

enum { GF_BMP_FILE_HEADER = 14, GF_BMP_INFO_HEADER = 40 };

typedef struct gf_bmp_header {
    int64_t width, height;
    bool top_down, run_length;
    bool core; /* the oldest header, of OS/2 1 */
    bool bare; /* a DIB as the clipboard has it, with no file header */
    int bits;
    uint64_t pixels_at;

    uint32_t masks[4];  /* of red, green, blue and alpha, from 16 bits a pixel */
    bool alpha_implied; /* the file does not say that its fourth bytes mean anything */
    int colors;
    uint8_t palette[256][3];

    uint32_t per_metre[2]; /* pixels, across and down */
    uint64_t profile_at, profile_size;
} gf_bmp_header;

bool gf_bmp_read_header(const gf_span *file, gf_bmp_header *header, gf_error *err);

/* Rows are padded to a multiple of four bytes. */
GF_INLINE uint64_t gf_bmp_stride(int64_t width, int bits)
{
    return GF_DIV_UP(width * bits, 32) * 4;
}

#endif
