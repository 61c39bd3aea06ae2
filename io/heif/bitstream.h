/* What an HEVC or AV1 image says of itself. Decoders go by this, whatever the container claims. */
#ifndef GF_IO_HEIF_BITSTREAM_H
#define GF_IO_HEIF_BITSTREAM_H

#include "io/heif/boxes.h"
#include "io/heif/module.h"

typedef struct gf_heif_coding {
    int64_t width, height;
    int bits;
    gf_heif_chroma chroma;
    gf_nclx colour;   /* only AV1's is read */
    bool unquantised; /* likewise, and only from a still picture's short header */
} gf_heif_coding;

/* From the sequence parameter set in an hvcC box. False if there is none that makes sense. */
bool gf_parse_hevc_header(gf_cursor hvcc, gf_heif_coding *coding);

/* The same from the sequence header, which is among an image's first units. */
bool gf_parse_av1_header(gf_cursor units, gf_heif_coding *coding);

#endif
