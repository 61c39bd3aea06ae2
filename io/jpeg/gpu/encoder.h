/* Sets the kernels that encode JPEG to do what a libjpeg encoder would. */
#ifndef GF_IO_JPEG_GPU_ENCODER_H
#define GF_IO_JPEG_GPU_ENCODER_H

#include "io/jpeg/errors.h"
#include "io/jpeg/gpu/strips.h"

/* `jpeg` is configured, but for its size. The encoder refers to `args`. */
gf_gpu_encoder gf_jpeg_gpu_encoder(gf_jpeg_strips *args, const struct jpeg_compress_struct *jpeg,
                                   int width, int strip_rows);

#endif
