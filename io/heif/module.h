/*
 * libheif is slow to load and throws when memory runs out, so it sits behind this table in a shared
 * object of its own. Nothing is thrown through it.
 */
#ifndef GF_IO_HEIF_MODULE_H
#define GF_IO_HEIF_MODULE_H

#include "core/memory.h"

GF_BEGIN_C

typedef enum gf_heif_codec { GF_HEVC, GF_AV1 } gf_heif_codec;

/* As HEVC and libheif number them. */
typedef enum gf_heif_chroma { GF_HEIF_GRAY, GF_HEIF_420, GF_HEIF_422, GF_HEIF_444 } gf_heif_chroma;

/* A colour space in the codes of ITU-T H.273. */
typedef struct gf_nclx {
    bool present;
    int primaries, transfer, matrix;
    bool full_range;
} gf_nclx;

enum {
    GF_NCLX_IDENTITY = 0, /* as a matrix: the planes are green, blue and red */
    GF_NCLX_BT709 = 1,
    GF_NCLX_UNSPECIFIED = 2,
    GF_NCLX_BT601 = 6,
    GF_NCLX_BT2020 = 9,
    GF_NCLX_SRGB = 13,
    GF_NCLX_PQ = 16,
    GF_NCLX_HLG = 18,
};

/* Samples of more than 8 bits have two bytes. */
typedef struct gf_heif_planes {
    int width, height, bits;
    gf_heif_chroma chroma;
    bool narrow; /* a lone plane's black is 16 of 255, and its white 235 */
    uint8_t *data[3];
    int stride[3];
    void *image;   /* libheif's, which owns the data */
    void *context; /* which counts a decoded image's memory, and so must outlive it */
} gf_heif_planes;

typedef struct gf_av1_settings {
    int quality, threads;
    bool lossless;
    gf_nclx colour;
} gf_av1_settings;

typedef bool gf_append_fn(gf_buffer *to, const void *data, size_t size, gf_error *err);

/* Planes are released even after a failure. */
typedef struct gf_heif_module {
    bool (*decodes)(gf_heif_codec codec);
    bool (*encodes_av1)(void);
    bool (*encodes_ten_bits)(void); /* besides 8 and 12 */

    /*
     * A file of one coded image, to red, green and blue, or only to its luma. For the latter, an
     * image that has chroma must claim the identity matrix. The planes come with the expected size.
     */
    bool (*decode)(const gf_buffer *file, bool luma, int threads, gf_heif_planes *planes,
                   gf_error *err);

    /* Gives data to planes that have their size, bits and chroma. */
    bool (*allocate)(gf_heif_planes *planes, gf_error *err);

    /* Appends an AVIF file. */
    bool (*encode)(const gf_heif_planes *planes, const gf_av1_settings *settings,
                   gf_append_fn *append, gf_buffer *file, gf_error *err);

    void (*release)(gf_heif_planes *planes);
} gf_heif_module;

/* The module's one symbol. The number changes with any of the structures above. */
#define GF_HEIF_SYMBOL gf_heif_module_1

/* They fail, and name the package, if libheif lacks the codec. The module stays loaded. */
const gf_heif_module *gf_heif_load_decoder(gf_heif_codec codec, gf_error *err);
const gf_heif_module *gf_heif_load_encoder(gf_error *err);

GF_END_C

#endif
