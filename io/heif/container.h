/*
 * The items of a HEIC or AVIF file: images, their tiles and alpha, and metadata.
 *
 * libheif is given one coded image at a time. It would decode a grid whole, and its versions differ
 * in how they turn alpha, in the lies that they survive and in what they tell of a file's contents.
 */
#ifndef GF_IO_HEIF_CONTAINER_H
#define GF_IO_HEIF_CONTAINER_H

#include "io/heif/boxes.h"

enum { GF_HEIF_MAX_ITEMS = 1 << 16 };

#define gf_fail_heif(err, ...) gf_fail(err, "damaged HEIF: " __VA_ARGS__)

/* The numbers of items or properties, each of so many bytes. */
typedef struct gf_heif_list {
    gf_cursor numbers;
    int width;
} gf_heif_list;

typedef struct gf_heif_item {
    uint32_t id;
    gf_fourcc type;
    bool hidden, encrypted, xmp;
    bool source;          /* of a derived image */
    bool premultiplied;   /* by its alpha */
    gf_fourcc role;       /* thmb, auxl or cdsc, if it belongs to others... */
    gf_heif_list owners;  /* ...which are these */
    gf_heif_list sources; /* if it is derived */
    gf_heif_list properties;

    int method; /* where its extents are: 0 in the file, 1 in the idat box */
    uint64_t base;
    gf_cursor extents;
} gf_heif_item;

typedef struct gf_heif_container {
    gf_span file;
    gf_buffer meta;  /* that box's body, into which all cursors point */
    gf_cursor boxes; /* in it */
    gf_cursor idat;
    gf_heif_item *items;
    gf_box *properties;
    int item_count, property_count;
    int index_bytes, offset_bytes, length_bytes; /* the fields of an extent */
    const gf_heif_item *primary;
    int sequence_frames; /* of a track beside the items, or 0 */
} gf_heif_container;

/* It must be closed even if this fails. */
bool gf_heif_open(gf_heif_container *c, const gf_span *file, gf_error *err);
void gf_heif_close(gf_heif_container *c);

/* The item at a place in a list, or NULL. */
const gf_heif_item *gf_heif_listed(const gf_heif_container *c, gf_heif_list list, int index);

bool gf_heif_belongs_to(const gf_heif_item *item, const char *role, const gf_heif_item *owner);

/* Takes the next from a copy of an item's properties; NULL after the last. */
const gf_box *gf_heif_next_property(const gf_heif_container *c, gf_heif_list *list,
                                    bool *essential);

/* The body of an item's first property of a type. */
gf_cursor gf_heif_property(const gf_heif_container *c, const gf_heif_item *item, const char *type);

/* Fails unless all of its bytes are there. */
bool gf_heif_item_size(const gf_heif_container *c, const gf_heif_item *item, uint64_t *size,
                       gf_error *err);

/* Appends an item's bytes, or only the first `most`. */
bool gf_heif_load_item(const gf_heif_container *c, const gf_heif_item *item, size_t most,
                       gf_buffer *to, gf_error *err);

#endif
