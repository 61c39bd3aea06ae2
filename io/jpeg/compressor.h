/* A libjpeg compressor that appends to a buffer. */
#ifndef GF_IO_JPEG_COMPRESSOR_H
#define GF_IO_JPEG_COMPRESSOR_H

#include "core/memory.h"
#include "io/jpeg/errors.h"

typedef struct gf_jpeg_compressor {
    struct jpeg_compress_struct jpeg;
    struct jpeg_destination_mgr destination;
    gf_jpeg_errors errors;
    gf_buffer *out;
} gf_jpeg_compressor;

/* The caller then sets the errors' escape, creates `jpeg` and gives it the destination. */
void gf_jpeg_compressor_init(gf_jpeg_compressor *c, gf_buffer *out, gf_error *err);

/* Asks for Huffman tables that are made for the image, and perhaps for several scans. */
void gf_jpeg_optimize(j_compress_ptr jpeg, bool progressive);

/* Replaces a file with one that codes the same coefficients that way, and has no metadata. */
bool gf_jpeg_recode(gf_buffer *file, bool progressive, gf_error *err);

#endif
