/* GDAL's metadata tag: a list of <Item name="NAME" sample="BAND">VALUE</Item>. */
#ifndef GF_IO_TIFF_GDAL_H
#define GF_IO_TIFF_GDAL_H

#include "core/memory.h"
#include "io/bands.h"

enum { GF_TAG_GDAL_METADATA = 42112, GF_TAG_GDAL_NODATA = 42113 };

typedef struct gf_gdal_item {
    const char *start, *end; /* of the element */
    const char *value;
    size_t value_size;
    int band; /* -1 if it is about them all */
} gf_gdal_item;

/* Finds the first item in the text, if there is one. */
bool gf_gdal_next_item(const char *text, gf_gdal_item *item);

/* Whether its name starts with `prefix`, which ends with a quote to match a whole name. */
bool gf_gdal_item_is(const gf_gdal_item *item, const char *prefix);

/*
 * Rewrites a text that ends with a NUL, or is empty. Unless `bands` is NULL, an item about one band
 * stays only if that is delivered, and gets the number of its channel.
 */
bool gf_gdal_keep_items(gf_buffer *text, const gf_bands *bands, bool statistics, gf_error *err);

#endif
