/* Puts a container around a coded image: to write AVIF, and to hand libheif one tile of a file. */
#ifndef GF_IO_HEIF_COMPOSE_H
#define GF_IO_HEIF_COMPOSE_H

#include "io/heif/bitstream.h"
#include "io/metadata.h"

typedef struct gf_heif_coded {
    gf_cursor config; /* the body of its hvcC or av1C */
    gf_cursor data;
} gf_heif_coded;

typedef struct gf_heif_parts {
    gf_heif_codec codec;
    gf_heif_coding coding;
    gf_heif_coded image, alpha; /* the latter may be empty */
    gf_metadata metadata;       /* its profile, EXIF, XMP and orientation */
} gf_heif_parts;

/* Fills an empty buffer with a whole file. */
bool gf_heif_compose(const gf_heif_parts *parts, gf_buffer *file, gf_error *err);

#endif
