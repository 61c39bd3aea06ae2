/* A codec's work on a GPU is made of steps like a filter's, with a reference for the stand-in. */
#ifndef GF_IO_GPU_STEPS_H
#define GF_IO_GPU_STEPS_H

#include "core/step.h"

#ifdef GF_HAVE_CUDA
#define GF_CODEC_KERNELS(name) .ref = name##_ref, .cuda = name##_cuda
#else
#define GF_CODEC_KERNELS(name) .ref = name##_ref
#endif

/* Steps and copies take views, so what is not an image poses as one. */
GF_INLINE gf_view gf_byte_rows(uint8_t *data, size_t size, int rows)
{
    const gf_view view = {{(int)size, rows, GF_GRAY, GF_U8}, 0, rows, data, (ptrdiff_t)size};
    return view;
}

#endif
