/*
 * Lets a writer store an image in the fewest bits that give back the same pixels. A header comes
 * before the rows but depends on them all, so the packer holds them, as packed indices, for as long
 * as they have few colours. If they come to have too many, it passes them on as they were.
 */
#ifndef GF_IO_PACKER_H
#define GF_IO_PACKER_H

#include "io/writer.h"

typedef struct gf_packer gf_packer;

/* Before the encoder begins, gives the writer its `gray_bits` or a `packer`, if either applies. */
bool gf_packer_open(gf_writer *writer, gf_error *err);
void gf_packer_close(gf_writer *writer);

/* As gf_writer_write. Unless the band was `held`, the writer goes on to encode it. */
bool gf_packer_offer(gf_writer *writer, const gf_view *band, bool *held, gf_error *err);
void gf_packer_cancel(gf_writer *writer);

/* Once it holds all rows, begins the encoder again with a palette or `gray_bits`, and writes them.
 */
bool gf_packer_flush(gf_writer *writer, gf_error *err);

/* Whether the writer's palette is the packer's, for an image with alpha, even if all is opaque. */
bool gf_packer_needs_alpha(const gf_writer *writer);

#endif
