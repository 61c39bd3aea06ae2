/* Crops, mirrors and turns a JPEG on its coefficients, with TurboJPEG, so that nothing is lost. */
#ifndef GF_IO_JPEG_TRANSFORM_H
#define GF_IO_JPEG_TRANSFORM_H

#include "io/reader.h"

/* An area of the stored image is cut out, mirrored along the stored axes, and then transposed. */
typedef struct gf_jpeg_transform {
    int x, y, width, height;
    bool mirror_x, mirror_y, transpose;
    bool progressive, optimize; /* the result, as in gf_write_options */
} gf_jpeg_transform;

/* Fails if the edges that would become the top and the left do not lie between blocks. */
bool gf_jpeg_check_blocks(const gf_jpeg_transform *transform, const gf_jpeg_tables *coding,
                          gf_error *err);

/*
 * After that check, fills an empty buffer with a whole file that has this metadata. The caller
 * vouches for the coded data.
 */
bool gf_jpeg_transform_file(const gf_reader *reader, const gf_jpeg_transform *transform,
                            const gf_metadata *metadata, gf_buffer *out, gf_error *err);

#endif
