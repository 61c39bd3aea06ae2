/*
 * The steps that decode a group of PNG files, and their descriptors. Two buffers take turns as the
 * call's `in` and `out`, and descriptors hold offsets into them:
 *
 *     files -> gather -> zlib streams -> inflate -> filtered rows -> unfilter -> rows
 *
 * Rows that need no expanding go straight to their image, which may lie outside both buffers. The
 * call's `table` has the images' descriptors and then the chunks'. Its `scratch` has a byte for
 * each image, which any step may set to reject it.
 */
#ifndef GF_IO_PNG_GPU_DECODE_STEPS_H
#define GF_IO_PNG_GPU_DECODE_STEPS_H

#include "io/gpu/steps.h"

GF_BEGIN_C

/* A file has one thread block, and its group waits for it. The bytes are those of filtered rows. */
enum { GF_PNG_MAX_SIDE = 65535, GF_PNG_MAX_BYTES = 64 << 20 };

/* This many bytes may be read after a stream, and read or written after filtered rows. */
enum { GF_PNG_PADDING = 640 };

typedef enum gf_png_expansion {
    GF_PNG_AS_STORED,
    GF_PNG_BY_PALETTE, /* also grey of under 8 bits */
    GF_PNG_BY_KEY,     /* one colour is transparent */
} gf_png_expansion;

typedef struct gf_png_image {
    gf_shape shape;
    int bits, channels;               /* as stored */
    uint32_t row_bytes, stream_bytes; /* likewise; a row's filter byte is not counted */

    size_t stream, filtered;
    ptrdiff_t rows, row_stride;     /* of the unfiltered rows */
    ptrdiff_t pixels, pixel_stride; /* of the image */

    gf_png_expansion expansion;
    uint16_t key[3];
    uint8_t palette[256][4]; /* pixels, in the shape's layout */
} gf_png_image;

/* The data of an IDAT chunk, and its place in the stream. */
typedef struct gf_png_chunk {
    size_t from, to;
    uint32_t size, image;
} gf_png_chunk;

typedef struct gf_png_counts {
    int images;
    size_t chunks;
} gf_png_counts;

GF_INLINE uint32_t gf_png_filtered_bytes(const gf_png_image *image)
{
    return (image->row_bytes + 1) * image->shape.height;
}

GF_INLINE const gf_png_chunk *gf_png_chunks_of(const gf_call *call)
{
    const gf_png_counts *counts = (const gf_png_counts *)call->step->args;
    return (const gf_png_chunk *)((const gf_png_image *)call->table + counts->images);
}

/* Their `args` are the counts. */
extern const gf_kernels gf_png_gather, gf_png_inflate, gf_png_unfilter_rows, gf_png_expand;
gf_kernel gf_png_gather_cuda, gf_png_inflate_cuda, gf_png_unfilter_rows_cuda, gf_png_expand_cuda;

GF_END_C

#endif
