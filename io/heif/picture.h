/* An image item as it is to be shown: a grid of coded tiles, cropped and turned. */
#ifndef GF_IO_HEIF_PICTURE_H
#define GF_IO_HEIF_PICTURE_H

#include "io/heif/bitstream.h"
#include "io/heif/container.h"

typedef struct gf_heif_picture {
    const gf_heif_item *item;
    const gf_heif_item *base; /* the grid or the one coded image that it comes from */
    gf_heif_codec codec;
    gf_heif_coding coding; /* of the first tile */
    int columns, rows, tile_width, tile_height;
    int left, top, width, height; /* the part of the tiles that is shown, before it is turned */
    bool transposed, mirror_x, mirror_y; /* in that order */
    gf_nclx colour;
    gf_cursor icc;
} gf_heif_picture;

/* The images that stand on their own, of which the primary one is the first. NULL after the last.
 */
const gf_heif_item *gf_heif_next_image(const gf_heif_container *c, const gf_heif_item *previous);

bool gf_heif_is_alpha(const gf_heif_container *c, const gf_heif_item *item);

/* NULL if the picture has none. */
const gf_heif_item *gf_heif_alpha_of(const gf_heif_container *c, const gf_heif_picture *picture);

/* A tile may have no more than `max_pixels`. */
bool gf_heif_find_picture(const gf_heif_container *c, const gf_heif_item *item, int64_t max_pixels,
                          gf_heif_picture *picture, gf_error *err);

/* Whether it seems coded without loss: as RGB, or as grey that is not quantised. */
bool gf_heif_is_lossless(const gf_heif_picture *picture);

/* EXIF's 1 to 8. */
int gf_heif_orientation(const gf_heif_picture *picture);

/* Tiles are counted along rows. Both fail for one that is missing or unlike the first. */
const gf_heif_item *gf_heif_tile(const gf_heif_container *c, const gf_heif_picture *picture,
                                 int index, gf_error *err);
bool gf_heif_check_tile(const gf_heif_picture *picture, gf_cursor config, gf_cursor data,
                        gf_error *err);

/* The body of a tile's hvcC or av1C. */
gf_cursor gf_heif_config(const gf_heif_container *c, const gf_heif_item *tile);

#endif
