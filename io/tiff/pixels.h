/* What a TIFF page's samples mean. */
#ifndef GF_IO_TIFF_PIXELS_H
#define GF_IO_TIFF_PIXELS_H

#include "io/bands.h"
#include "io/colour/converter.h"
#include "io/storage.h"
#include "io/tiff/handle.h"

enum { GF_TIFF_MAX_CHANNELS = GF_MAX_DELIVERED };

typedef struct gf_tiff_pixels {
    /* As libtiff delivers them, which for JPEG, YCbCr and LogLuv is not as they are stored. */
    int photometric, bits, samples;
    gf_sample_type type;
    bool planar;
    bool rendered; /* only libtiff's RGBA interface reads them */

    int colors, channels; /* the samples that are used: colours, then any alpha */
    int sample_of[GF_TIFF_MAX_CHANNELS];
    int alpha_sample; /* 0 if there is none */
    bool premultiplied;
    bool lab, d65; /* Lab's white is otherwise D50 */

    gf_layout layout;
    gf_depth depth;
    uint8_t (*palette)[3];
    bool indices;             /* are delivered in place of the palette's colours */
    int remainder;            /* the read options' */
    const gf_converter *inks; /* the caller sets it for CMYK */
} gf_tiff_pixels;

/* Tells a handle, which has just come to a page, in what form to deliver samples. */
void gf_tiff_choose_delivery(const gf_tiff *tiff);

/* Refuses what cannot be read by name. The caller frees the palette, even after a failure. */
bool gf_tiff_describe_pixels(gf_tiff_pixels *pixels, const gf_tiff *tiff, gf_error *err);

/* From now on the picked bands are delivered as they are stored, apart from premultiplied alpha. */
void gf_tiff_deliver_bands(gf_tiff_pixels *pixels, const gf_bands *bands);

#endif
