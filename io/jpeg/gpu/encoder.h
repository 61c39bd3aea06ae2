/* Sets the kernels that encode JPEG to do what a libjpeg encoder would. */
#ifndef GF_IO_JPEG_GPU_ENCODER_H
#define GF_IO_JPEG_GPU_ENCODER_H

#include "io/jpeg/errors.h"
#include "io/jpeg/gpu/strips.h"

typedef struct gf_jpeg_gpu_state {
    gf_jpeg_strips args;
    gf_jpeg_codes codes[2];
} gf_jpeg_gpu_state;

/* `jpeg` is configured, but for its size. The encoder refers to `state`, which starts out zeroed.
 */
gf_gpu_encoder gf_jpeg_gpu_encoder(gf_jpeg_gpu_state *state,
                                   const struct jpeg_compress_struct *jpeg, gf_shape shape,
                                   int strip_rows);

#endif
