/* What the reader of a JPEG file has found, for its decoder on a GPU. */
#ifndef GF_IO_JPEG_READ_H
#define GF_IO_JPEG_READ_H

#include "io/jpeg/sequential.h"

const struct jpeg_decompress_struct *gf_jpeg_header_of(const gf_reader *reader);

/* NULL if the file is left to libjpeg. */
gf_jpeg_sequential *gf_jpeg_sequential_of(const gf_reader *reader);

#endif
