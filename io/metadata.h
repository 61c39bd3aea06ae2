/* What a file says about its pixels, in a form that any format can give or take. */
#ifndef GF_IO_METADATA_H
#define GF_IO_METADATA_H

#include "core/memory.h"

GF_BEGIN_C

/* The most of one kind that a file may hold. Printers' profiles come to a few megabytes. */
enum { GF_METADATA_LIMIT = 64 << 20 };

#define gf_fail_metadata_limit(err)                                                                \
    gf_fail(err, "its metadata is over the limit of %d MiB", GF_METADATA_LIMIT >> 20)

typedef enum gf_unit { GF_NO_UNIT, GF_INCH, GF_CENTIMETRE } gf_unit;

/* Pixels in a unit, or without one only their proportions. Zero if the file does not say. */
typedef struct gf_resolution {
    double x, y;
    gf_unit unit;
} gf_resolution;

typedef enum gf_profile_origin {
    GF_PROFILE_EMBEDDED,
    GF_PROFILE_FROM_PRIMARIES, /* EXIF's mark, or a linear format's chromaticities */
    GF_PROFILE_FROM_CHUNKS,    /* it says what `png_colour` does */
    GF_PROFILE_TONE_MAPS,      /* that is HDR, which the profile can only turn into SDR */
} gf_profile_origin;

/* All zero is none. It owns its buffers. */
typedef struct gf_metadata {
    gf_buffer icc;            /* without a profile, pixels count as sRGB */
    gf_buffer exif;           /* a TIFF structure: it starts with "II" or "MM" */
    gf_buffer xmp;            /* a packet of XML */
    gf_buffer iptc;           /* Photoshop's image resources, one of which holds the IPTC record */
    gf_buffer jpeg_segments;  /* comments and others that we do not interpret, whole */
    gf_buffer png_chunks;     /* text and others that may be copied, whole */
    gf_buffer png_colour;     /* gAMA, cHRM, sRGB and cICP chunks, whole, which only PNG can hold */
    gf_buffer geotiff;        /* where on Earth the pixels lie, which only TIFF can hold */
    gf_profile_origin origin; /* of `icc` */
    gf_resolution resolution;
    bool lists_images;  /* a JPEG has an index of images that follow it */
    gf_buffer gain_map; /* for writing: a whole JPEG file, which only JPEG can hold */

    /* For writing: EXIF's 2 to 8 if the pixels are not upright. `exif` and `xmp` agree with it. */
    int orientation;

    char omitted[48]; /* empty, or the first thing that the file has and these fields lack */
} gf_metadata;

/* How much of an input's metadata goes to the output. */
typedef enum gf_keep { GF_KEEP_SAFE, GF_KEEP_ALL, GF_KEEP_PROFILE } gf_keep;

/* Notes something that is passed over, so that the file is not replaced by one without it. */
void gf_metadata_omit(gf_metadata *metadata, const char *format, ...) GF_PRINTF(2);

/*
 * For decoders: adds bytes to one of the buffers, within the limit. The reader tidies up after
 * them, so a decoder need not check a profile, nor remove "Exif\0\0" from the front of a block.
 */
bool gf_metadata_append(gf_buffer *block, const void *data, size_t size, gf_error *err);

/* Drops what is malformed, and a profile that is not for so many colours, as viewers do. */
void gf_metadata_tidy(gf_metadata *metadata, int colors);

void gf_metadata_free(gf_metadata *metadata);

GF_END_C

#endif
