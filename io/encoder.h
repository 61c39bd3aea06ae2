/* What a format implements to be written. Its errors give the cause; writer.c adds the name. */
#ifndef GF_IO_ENCODER_H
#define GF_IO_ENCODER_H

#include "io/contents.h"
#include "io/format.h"
#include "io/gpu/strips.h"
#include "io/lookback.h"
#include "io/packer.h"
#include "io/sequencer.h"
#include "io/writer.h"

/* Each function appends the next part of the file to `out`. */
struct gf_encoder {
    size_t state_size;
    gf_part_set
        stores; /* its metadata; and PALETTE, with ALPHA and DEPTH if its entries have those */
    unsigned sample_types; /* a bit for each gf_sample_type that it stores without loss */
    bool plain;            /* 8-bit strips are nothing but their rows; see gf_writer_is_plain */
    bool packs;            /* it follows the writer's `gray_bits`, and takes a palette */

    /* The header. It may set the writer's `strip_rows`, `lookback.rows` and `gpu_encoder`.
     * Optional. */
    bool (*begin)(gf_writer *writer, gf_buffer *out, gf_error *err);

    /*
     * One strip, on any thread and in any order; `lookback.rows` above it can be read too. Without
     * this, rows gather in `image`.
     */
    bool (*strip)(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err);

    /* Whatever follows the last strip. Optional. */
    bool (*end)(gf_writer *writer, gf_buffer *out, gf_error *err);

    void (*close)(gf_writer *writer); /* optional; also after a failed `begin` */

    /* For files of several frames, each of which has the calls above. */
    gf_frame_kind frames;
    bool patches; /* it then goes back to what it has written, so a pipe's bytes are spooled */
    size_t file_state_size;
    void (*close_file)(gf_writer *writer); /* optional */
};

struct gf_writer {
    char *name;
    const gf_format *format;
    const gf_encoder *encoder;
    gf_write_options options;
    gf_shape shape;
    int strip_rows;
    int gray_bits; /* if set, the rows are 8-bit grey, with levels that so many bits can store */
    gf_packer *packer;
    gf_lookback lookback;
    gf_gpu_encoder gpu_encoder;
    void *state; /* the encoder's, zeroed before `begin` */
    gf_buffer_pool scratch;
    gf_view image;

    gf_buffer header; /* goes out with the first band, so that an early failure writes nothing */
    bool finished;
    gf_sequencer sequencer;
    gf_output output;

    int frame;        /* from 0 */
    bool more;        /* `end` is called for a frame that is not the last */
    void *file_state; /* the encoder's, zeroed before the first frame */
    gf_view previous; /* the frame before's `image` */
    gf_output pipe;   /* if open, `output` is only a spool for it */
    gf_buffer spool;  /* where there is no temporary file */
};

/* How many rows, a multiple of `unit`, come to about `bytes`. */
GF_INLINE int gf_rows_in(gf_shape shape, size_t bytes, int unit)
{
    return (int)GF_DIV_UP(bytes, gf_row_bytes(shape) * unit) * unit;
}

/* As gf_writer_write, but past any packer. Its errors lack the name, and it cancels nothing. */
bool gf_writer_encode(gf_writer *writer, const gf_view *band, gf_error *err);

/* Appends the view's rows, without padding, in the given byte order. */
bool gf_append_rows(gf_buffer *out, const gf_view *view, bool big_endian, gf_error *err);

/* The bytes that have been written, to an output that can be rewritten. */
gf_span gf_writer_written(const gf_writer *writer);
bool gf_writer_patch(gf_writer *writer, uint64_t offset, const void *data, size_t size,
                     gf_error *err);

extern const gf_encoder gf_png_encoder, gf_apng_encoder, gf_gif_encoder, gf_jpeg_encoder,
    gf_pbm_encoder, gf_pnm_encoder, gf_pam_encoder, gf_pfm_encoder, gf_npy_encoder, gf_tiff_encoder,
    gf_webp_encoder, gf_bmp_encoder, gf_raw_encoder, gf_exr_encoder, gf_opencv_encoder;

#endif
