/* HEIC and AVIF, which share a container. */
#ifndef GF_IO_HEIF_HEIF_H
#define GF_IO_HEIF_HEIF_H

#include "io/decoder.h"
#include "io/encoder.h"
#include "io/heif/picture.h"

extern const gf_decoder gf_heif_decoder;
extern const gf_encoder gf_avif_encoder;

gf_list_fn gf_heif_contents;

/* The colour space, EXIF and XMP. EXIF's orientation is made to agree with the picture's. */
bool gf_heif_read_metadata(const gf_heif_container *c, const gf_heif_picture *picture,
                           gf_metadata *metadata, gf_error *err);

#endif
