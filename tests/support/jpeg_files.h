/* JPEG files of every kind, made by libjpeg. The caller frees them. */
#ifndef GF_TESTS_JPEG_FILES_H
#define GF_TESTS_JPEG_FILES_H

#include "core/memory.h"
#include "io/jpeg/errors.h"
#include "tests/support/random.h"

typedef struct recipe {
    int quality, across, down; /* the first component's sampling factors */
    int restart_interval;
    bool optimized, progressive, arithmetic, ycck;
} recipe;

typedef struct compressor {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    unsigned char *data;
    unsigned long size;
} compressor;

/* Sets libjpeg up with its defaults, to write to memory. Four channels are taken for CMYK. */
j_compress_ptr compressor_open(compressor *c, gf_shape shape);
gf_buffer compressor_finish(compressor *c);

gf_buffer libjpeg_encode(const gf_view *image, recipe how);

gf_buffer encode_noise(rng *r, gf_shape shape, recipe how);

/* By any recipe, with sides up to `limit`. */
gf_buffer random_file(rng *r, int limit);

#endif
