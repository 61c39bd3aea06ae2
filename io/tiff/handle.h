/* libtiff on our own bytes, with its messages caught. One thread uses a handle at a time. */
#ifndef GF_IO_TIFF_HANDLE_H
#define GF_IO_TIFF_HANDLE_H

#include <tiffio.h>

#include "io/fs/span.h"
#include "io/library.h"

/*
 * Before version 4.5, which is libtiff.so.6, one pair of functions gets the messages of every
 * handle. A program that was built with newer headers runs on both.
 */
#define GF_TIFF_HAS_OPTIONS (TIFFLIB_VERSION >= 20221213)

/* clang-format off */
#define GF_TIFF_6_FUNCTIONS(X)                                                                     \
    X(TIFFClientOpenExt) X(TIFFOpenOptionsAlloc) X(TIFFOpenOptionsFree)                            \
    X(TIFFOpenOptionsSetErrorHandlerExtR) X(TIFFOpenOptionsSetWarningHandlerExtR)

#define GF_TIFF_5_FUNCTIONS(X)                                                                     \
    X(TIFFClientOpen) X(TIFFSetErrorHandler) X(TIFFSetErrorHandlerExt)                             \
    X(TIFFSetWarningHandler) X(TIFFSetWarningHandlerExt)

#define GF_TIFF_FUNCTIONS(X)                                                                       \
    X(TIFFCleanup) X(TIFFGetField) X(TIFFGetFieldDefaulted) X(TIFFSetField)                        \
    X(TIFFReadDirectory) X(TIFFLastDirectory) X(TIFFCurrentDirOffset) X(TIFFSetSubDirectory)       \
    X(TIFFIsCODECConfigured) X(TIFFIsTiled) X(TIFFNumberOfStrips) X(TIFFNumberOfTiles)             \
    X(TIFFGetStrileOffset) X(TIFFGetStrileByteCount) X(TIFFVStripSize64)                           \
    X(TIFFReadScanline) X(TIFFReadEncodedStrip) X(TIFFReadEncodedTile) X(TIFFComputeTile)          \
    X(TIFFComputeStrip) X(TIFFScanlineSize) X(TIFFReverseBits) X(TIFFMergeFieldInfo)               \
    X(TIFFRGBAImageBegin) X(TIFFRGBAImageGet) X(TIFFRGBAImageEnd)                                  \
    X(TIFFWriteEncodedStrip) X(TIFFWriteRawStrip) X(TIFFWriteDirectory) X(TIFFSetMode)
/* clang-format on */

typedef struct gf_libtiff {
    GF_TIFF_FUNCTIONS(GF_SYMBOL_POINTER)
    union {
        struct {
            GF_TIFF_5_FUNCTIONS(GF_SYMBOL_POINTER)
        };
#if GF_TIFF_HAS_OPTIONS
        struct {
            GF_TIFF_6_FUNCTIONS(GF_SYMBOL_POINTER)
        };
#endif
    };
    bool has_options;
} gf_libtiff;

bool gf_libtiff_load(gf_libtiff *lib, gf_error *err);

/* BigTIFF's header. A classic one is padded to this, so that the choice can wait for the end. */
enum { GF_TIFF_HEADER_SIZE = 16 };

/* A file being written, of which only the header and what lies from `kept_from` on are kept. */
typedef struct gf_tiff_sink {
    uint8_t header[GF_TIFF_HEADER_SIZE];
    uint64_t size, kept_from;
    gf_buffer *kept;
    size_t kept_at; /* where in that buffer they begin */
} gf_tiff_sink;

/* Reads that begin from `start` up to `end` take their bytes from further on in the file. */
typedef struct gf_tiff_shift {
    uint64_t start, end, by;
} gf_tiff_shift;

typedef struct gf_tiff {
    const gf_libtiff *lib;
    const gf_span *source; /* either this or a sink */
    gf_tiff_shift shift;
    gf_tiff_sink sink;
    TIFF *file;
    uint64_t position;

    bool decoding; /* then libtiff's warnings mostly mean that it made pixels up */
    bool lost;     /* for good, though libtiff may carry on without the bytes, tag or memory */
    gf_error complaint;
} gf_tiff;

/*
 * Opens a handle that has its `lib` and its source or sink. It must not move until it is closed.
 * In libtiff's `mode`, h stops after the header, O loads offsets on demand, and 8 writes BigTIFF.
 */
bool gf_tiff_open(gf_tiff *tiff, const char *mode, gf_error *err);
void gf_tiff_close(gf_tiff *tiff);

/* From now on, on the calling thread, libtiff's complaints count even where it carries on. */
void gf_tiff_expect_pixels(gf_tiff *tiff);

/* Turns what libtiff returned, and what it has said since the last check, into a verdict. */
bool gf_tiff_check(gf_tiff *tiff, bool succeeded, gf_error *err);

/* A tag of the current directory, or libtiff's default for it, or `otherwise`. */
int gf_tiff_short(const gf_tiff *tiff, uint32_t tag, int otherwise);
uint32_t gf_tiff_long(const gf_tiff *tiff, uint32_t tag);

#endif
