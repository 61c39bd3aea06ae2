/* libwebp's three libraries. Their "Internal" functions are what its headers' inline ones call. */
#ifndef GF_IO_WEBP_LIBRARY_H
#define GF_IO_WEBP_LIBRARY_H

#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "io/library.h"

/* clang-format off */
#define GF_WEBP_CODEC(X)                                                                           \
    X(WebPGetFeaturesInternal) X(WebPInitDecoderConfigInternal) X(WebPDecode)                      \
    X(WebPConfigInitInternal) X(WebPPictureInitInternal) X(WebPPictureImportRGB)                   \
    X(WebPPictureImportRGBA) X(WebPPictureFree) X(WebPEncode) X(WebPFree)

#define GF_WEBP_DEMUX(X)                                                                           \
    X(WebPDemuxInternal) X(WebPDemuxDelete) X(WebPDemuxGetI) X(WebPDemuxGetFrame)                  \
    X(WebPDemuxGetChunk)

#define GF_WEBP_MUX(X)                                                                             \
    X(WebPMuxCreateInternal) X(WebPMuxSetChunk) X(WebPMuxAssemble) X(WebPMuxDelete)                \
    X(WebPMuxGetFrame)
/* clang-format on */

typedef struct gf_libwebp {
    struct {
        GF_WEBP_CODEC(GF_SYMBOL_POINTER)
    } codec;
    struct {
        GF_WEBP_DEMUX(GF_SYMBOL_POINTER)
    } demux;
    struct {
        GF_WEBP_MUX(GF_SYMBOL_POINTER)
    } mux;
} gf_libwebp;

/* Loads the codec, and mux for writing or demux for reading. */
bool gf_libwebp_load(gf_libwebp *lib, bool writing, gf_error *err);

#endif
