/*
 * Decodes a picture's tiles as bands need them, and frees each row of tiles once it is delivered.
 * A thread whose tiles are all being decoded by others goes on with later ones.
 */
#ifndef GF_IO_HEIF_TILES_H
#define GF_IO_HEIF_TILES_H

#include "io/heif/picture.h"

typedef struct gf_heif_tiles gf_heif_tiles;

/* Fails if a tile's bytes are missing. The container outlives the result. */
gf_heif_tiles *gf_heif_tiles_open(const gf_heif_container *c, const gf_heif_picture *picture,
                                  bool is_alpha, int threads, gf_error *err);
void gf_heif_tiles_close(gf_heif_tiles *tiles);

/* Fills the band's colours, or its alpha. Any threads may call it, once for each row. */
bool gf_heif_tiles_read(gf_heif_tiles *tiles, const gf_view *band, gf_error *err);

#endif
