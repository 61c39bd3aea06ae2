/* Sets the kernels that encode JPEG to do what a libjpeg encoder would. */
#ifndef GF_IO_GPU_JPEG_TABLES_H
#define GF_IO_GPU_JPEG_TABLES_H

#include "io/gpu/jpeg_strips.h"
#include "io/jpeg/errors.h"

/* `jpeg` is configured, but for its size. The offload refers to `args`. */
gf_offload gf_jpeg_offload(gf_jpeg_strips *args, const struct jpeg_compress_struct *jpeg, int width,
                           int strip_rows);

#endif
