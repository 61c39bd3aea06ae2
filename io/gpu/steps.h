/* A codec's work on a GPU is made of steps like a filter's, with a reference for the stand-in. */
#ifndef GF_IO_GPU_STEPS_H
#define GF_IO_GPU_STEPS_H

#include "device/device.h"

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

/* With a backend's upload() or download(). */
static inline bool
gf_copy_bytes(bool (*copy)(gf_stream *, const gf_view *, const gf_view *, gf_error *),
              gf_stream *stream, uint8_t *to, const uint8_t *from, size_t size, gf_error *err)
{
    const size_t longest = 1 << 30;
    for (size_t at = 0; at < size; at += longest) {
        const size_t part = GF_MIN(size - at, longest);
        const gf_view source = gf_byte_rows((uint8_t *)from + at, part, 1);
        const gf_view target = gf_byte_rows(to + at, part, 1);
        if (!copy(stream, &target, &source, err))
            return false;
    }
    return true;
}

#endif
