/*
 * The two methods of libjpeg's decompressor that we replace. Its jpegint.h declares them, but many
 * systems do not install that. They have had these places from libjpeg 6b to libjpeg-turbo 3.
 */
#ifndef GF_IO_JPEG_METHODS_H
#define GF_IO_JPEG_METHODS_H

#include "io/jpeg/errors.h"

typedef void gf_jpeg_transform_fn(j_decompress_ptr jpeg, jpeg_component_info *component,
                                  JCOEFPTR block, JSAMPARRAY rows, JDIMENSION column);

#if __has_include(<jpegint.h>)
#include <jpegint.h>
#else

#if LIBJPEG_TURBO_VERSION_NUMBER >= 4000000
#error "this libjpeg-turbo may have moved its methods: put its jpegint.h beside jpeglib.h"
#endif

/* Only the start of each. */
struct jpeg_entropy_decoder {
    void (*begin)(j_decompress_ptr jpeg);
    boolean (*decode_mcu)(j_decompress_ptr jpeg, JBLOCKROW *blocks);
};

struct jpeg_inverse_dct {
    void (*begin)(j_decompress_ptr jpeg);
    gf_jpeg_transform_fn *inverse_DCT[MAX_COMPONENTS];
};

#endif

#endif
