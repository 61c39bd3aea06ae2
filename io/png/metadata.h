/* Metadata as PNG stores it, in ancillary chunks. */
#ifndef GF_IO_PNG_METADATA_H
#define GF_IO_PNG_METADATA_H

#include "io/metadata.h"
#include "io/storage.h"

/* By its header: whether a chunk is anything but pixels, their palette or their animation. */
bool gf_png_is_metadata(const uint8_t *chunk);

typedef struct gf_png_parser {
    gf_metadata *metadata;
    int bits; /* of a sample, or of a palette's */
    bool past_pixels;
    int iptc_chunks;
} gf_png_parser;

/*
 * Takes a whole chunk. The first of a kind counts, and a damaged one is passed over. Colour counts
 * only before the pixels; the rest is often put after them.
 */
bool gf_png_parse_metadata(gf_png_parser *parser, const uint8_t *chunk, gf_error *err);

/* In a list of whole chunks, the one after `chunk`, or the first for NULL; NULL after the last. */
const uint8_t *gf_png_next_chunk(const gf_buffer *chunks, const uint8_t *chunk);

const uint8_t *gf_png_find_chunk(const gf_buffer *chunks, const char *type);

/* What goes between the header and any palette. */
bool gf_png_append_metadata(gf_buffer *out, const gf_metadata *metadata, gf_error *err);

/*
 * What follows the palette: the background colour, if it suits the header's bits and colour type.
 * An 8-bit one becomes the nearest grey of fewer bits, or entry of a palette that the input lacked.
 */
bool gf_png_append_background(gf_buffer *out, const gf_metadata *metadata, int bits, int color_type,
                              const gf_palette *new_palette, gf_error *err);

#endif
